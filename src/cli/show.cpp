#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/model_folder.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"

namespace eigenwatch::cli {
namespace {

double explained_share(const Pca& pca) {
  const auto first = pca.eigenvalues.begin();
  return std::accumulate(first, first + pca.n_components, 0.0) /
         std::accumulate(first, pca.eigenvalues.end(), 0.0);
}

std::vector<std::string> constant_names(const Model& model) {
  std::vector<std::string> names;
  for (const ConstantChannel& constant : model.pca.constant_channels) {
    names.push_back(model.channels.names[constant.channel]);
  }
  return names;
}

std::string as_json(const Model& model) {
  using Json = nlohmann::ordered_json;
  const Pca& pca = model.pca;
  Json object;
  object["name"] = model.name;
  object["method"] = io::word_for(model.options.method);
  object["rows"] = pca.rows;
  object["gap_rows"] = pca.gap_rows;
  object["precision"] = io::word_for(pca.input_precision);
  object["channels"] = model.channels.names;
  object["constant_channels"] = constant_names(model);
  object["mean"] = pca.mean;
  object["scale"] = pca.scale;
  object["eigenvalues"] = pca.eigenvalues;
  object["n_components"] = pca.n_components;
  object["explained_variance"] = explained_share(pca);
  for (Index k = 0; k < pca.n_components; ++k) {
    const auto loadings = pca.components.begin() + k * pca.channels();
    object["components"].push_back(std::vector(loadings, loadings + pca.channels()));
  }
  object["false_alarm_rate"] = model.options.false_alarm_rate;
  object["limits"] = io::word_for(model.options.limits);
  object["seed"] = model.options.seed;
  object["limit"] = model.limit;
  for (const auto& [name, limit] : model.statistic_limits) object[name + "_limit"] = limit;
  // ASCII only, so that no control character reaches a terminal.
  return object.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string as_text(const Model& model) {
  const Pca& pca = model.pca;
  std::string text = io::printable(model.name) + '\n';
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:12} {}\n", label, io::printable(value));
  };
  add("method", io::word_for(model.options.method));
  add("rows", fmt::format("{} in {}", pca.rows, io::word_for(pca.input_precision)) +
                  (pca.gap_rows > 0 ? fmt::format("; {} more had gaps", pca.gap_rows) : ""));
  add("channels", fmt::format("{}: {}", pca.channels(), io::first_few(model.channels.names)));
  if (!pca.constant_channels.empty()) add("constant", io::first_few(constant_names(model)));
  add("components", fmt::format("{}, with {:.1f}% of the variance", pca.n_components,
                                100 * explained_share(pca)));
  std::vector<std::string> eigenvalues;
  for (const double value : pca.eigenvalues) eigenvalues.push_back(fmt::format("{:.4g}", value));
  add("eigenvalues", io::first_few(eigenvalues));
  add("limit",
      fmt::format("{:.5g}, {}, for {:g}% false alarms", model.limit,
                  io::word_for(model.options.limits), 100 * model.options.false_alarm_rate));
  for (const auto& [name, limit] : model.statistic_limits) {
    add(name + " limit", fmt::format("{:.5g}", limit));
  }
  return text;
}

}  // namespace

void show(const Settings& settings, Console& console) {
  const ModelFolder models(settings.models, settings.model);
  const auto describe = settings.json ? as_json : as_text;
  const auto text_bytes = [&](const std::string& name) { return 4 * models.bytes_of(name); };
  std::string text = settings.json ? "[\n" : "";
  std::string_view separator;
  for (const auto names : in_groups(std::span(models.names()), settings.memory, text_bytes)) {
    Results<std::string> descriptions(names.size());
    parallel_for(std::ssize(names), [&](Index i) {
      descriptions[i] = result_of([&] { return describe(models.load(names[i])); });
    });
    for (const Result<std::string>& description : descriptions) {
      if (description.ok()) {
        text.append(std::exchange(separator, settings.json ? ",\n" : "\n")) += description.value();
      } else {
        console.fail(description.message());
      }
    }
    console.print(std::exchange(text, ""));
  }
  if (settings.json) console.print("\n]\n");
}

}  // namespace eigenwatch::cli
