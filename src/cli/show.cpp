#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/model_folder.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"
#include "methods/wide_pca.hpp"

namespace eigenwatch::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Of the variance about the mean, or for mfica and nmf about zero.
double explained_share(const Model& model) {
  const Pca& pca = model.pca;
  if (has_factors(model.options.method)) {
    const Factors& factors = model.factors;
    double total = 0;
    for (Index c = 0; c < pca.channels(); ++c) {
      if (factors.noise[c] > 0)
        total +=
            std::pow(std::hypot(pca.scale[c], pca.mean[c] - factors.mean[c]) / factors.scale[c], 2);
    }
    return std::max(1 - std::reduce(factors.noise.begin(), factors.noise.end()) / total, 0.0);
  }
  const auto first = pca.eigenvalues.begin();
  const double kept =
      std::reduce(first, first + std::min(model.n_components(), std::ssize(pca.eigenvalues)));
  return kept / total_variance(pca);
}

Json as_rows(const std::vector<double>& values, Index rows, Index columns) {
  Json table;
  for (auto row = values.begin(); std::ssize(table) < rows; row += columns) {
    table.push_back(std::vector(row, row + columns));
  }
  return table;
}

void add_separation(const Model& model, Json& object) {
  const Ica& ica = model.ica;
  object["unmixing"] = as_rows(ica.unmixing, ica.n_components, ica.channels());
  object["mixing"] = as_rows(ica.mixing, ica.channels(), ica.n_components);
  for (Index k = 0; k < ica.n_components; ++k) {
    const std::vector<Index>& dominant = model.charts.dominant;
    object["identifiable"].push_back(ica.identifiable(k));
    object["dominant"].push_back(dominant.empty() || std::ranges::count(dominant, k) > 0);
  }
  object["iterations"] = ica.iterations;
  object["change"] = ica.change;
  object["converged"] = ica.converged;
  object["contrast"] = io::word_for(model.options.contrast);
  object["form"] = io::word_for(model.options.form);
  object["tolerance"] = model.options.tolerance;
  object["max_iterations"] = model.options.max_iterations;
  object["seed"] = model.options.seed;
}

void add_factors(const Model& model, Json& object) {
  const Factors& factors = model.factors;
  object["mean"] = factors.mean;
  object["scale"] = factors.scale;
  object["components"] = as_rows(factors.signatures, factors.n_components, factors.channels());
  object["noise_variance"] = factors.noise;
  object["source_means"] = factors.source_means;
  object["source_variances"] = factors.source_variances;
  object["losses"] = factors.losses;
  object["iterations"] = factors.losses.size();
  object["converged"] = factors.converged;
  if (factors.method == Method::mfica || factors.method == Method::fa)
    object["noise"] = io::word_for(model.options.noise);
}

std::string which_identifiable(const Ica& ica) {
  if (ica.n_identifiable() == ica.n_components) return "all";
  if (ica.n_identifiable() == 0) return "none; all depend on the seed";
  std::vector<Index> numbers = ica.identified;
  for (Index& number : numbers) ++number;  // As transform's columns count them.
  return fmt::format("{}; the others depend on the seed", fmt::join(numbers, ", "));
}

std::vector<std::string> constant_names(const Model& model) {
  std::vector<std::string> names;
  for (const ConstantChannel& constant : model.pca.constant_channels) {
    if (constant.channel * (model.options.lags + 1) < model.pca.channels())
      names.push_back(model.channels.names[model.channel_of(constant.channel)]);
  }
  return names;
}

struct TrainedRange {
  std::string name;
  double least = 0;
  double most = 0;
};

std::vector<TrainedRange> trained_ranges(const Model& model) {
  const Regression& regression = model.regression;
  std::vector<TrainedRange> ranges;
  auto knot = regression.knots.begin();
  for (std::size_t v = 0; v < regression.covariates.size(); ++v) {
    const double least = *knot;
    knot += regression.knot_counts[v];
    ranges.push_back({model.channels.names[regression.covariates[v]], least, knot[-1]});
  }
  return ranges;
}

std::vector<std::string> drifting_names(const Model& model) {
  std::vector<std::string> names;
  for (std::size_t s = 0; s < std::min(model.drift.size(), model.sensors().size()); ++s) {
    if (model.drift[s] > 0)
      names.push_back(model.channels.names[model.channel_of(static_cast<Index>(s))]);
  }
  return names;
}

void add_preparation(const Model& model, Json& object) {
  object["lags"] = model.options.lags;
  object["smooth"] = model.options.smooth;
  if (model.options.lags > 0 || !model.options.covariates.empty())
    object["columns"] = model.column_names();
  for (const auto& [name, least, most] : trained_ranges(model))
    object["covariates"].push_back({{"name", name}, {"least", least}, {"most", most}});
  if (model.options.allow_drift) object["drifting_channels"] = drifting_names(model);
}

std::string as_json(const Model& model) {
  const Pca& pca = model.pca;
  Json object;
  object["name"] = model.name;
  object["method"] = io::word_for(model.options.method);
  object["rows"] = pca.rows;
  object["gap_rows"] = pca.gap_rows;
  object["precision"] = io::word_for(pca.input_precision);
  object["channels"] = model.channels.names;
  object["constant_channels"] = constant_names(model);
  add_preparation(model, object);
  object["mean"] = pca.mean;
  object["scale"] = pca.scale;
  object["eigenvalues"] = pca.eigenvalues;
  object["n_components"] = model.n_components();
  object["explained_variance"] = explained_share(model);
  if (model.options.method == Method::ica) {
    add_separation(model, object);
  } else if (has_factors(model.options.method)) {
    add_factors(model, object);
  } else {
    if (pca.shrinkage > 0) object["shrinkage"] = pca.shrinkage;
    object["components"] = as_rows(pca.components, pca.n_components, pca.channels());
  }
  object["false_alarm_rate"] = model.options.false_alarm_rate;
  object["limits"] = io::word_for(model.options.limits);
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
  add("channels",
      fmt::format("{}: {}", model.channels.names.size(), io::first_few(model.channels.names)));
  if (!pca.constant_channels.empty()) add("constant", io::first_few(constant_names(model)));
  for (const auto& [name, least, most] : trained_ranges(model))
    add("covariate", fmt::format("{}, trained from {:.5g} to {:.5g}", name, least, most));
  if (!model.drift.empty()) add("may drift", io::first_few(drifting_names(model)));
  if (model.options.lags > 0) add("lags", fmt::to_string(model.options.lags));
  if (model.options.smooth > 1) add("smoothing", fmt::format("{} rows", model.options.smooth));
  add("components", fmt::format("{}, with {:.1f}% of the variance", model.n_components(),
                                100 * explained_share(model)));
  if (model.options.method == Method::ica) {
    add("identifiable", which_identifiable(model.ica));
    add("iterations",
        fmt::format("{} ({}, {}); {}, with a last change of {:.1e}", model.ica.iterations,
                    io::word_for(model.options.form), io::word_for(model.options.contrast),
                    model.ica.converged ? "converged" : "not converged", model.ica.change));
  }
  std::vector<std::string> eigenvalues;
  for (const double value : pca.eigenvalues) eigenvalues.push_back(fmt::format("{:.4g}", value));
  if (has_factors(model.options.method)) {
    add("iterations", fmt::format("{}; {}", model.factors.losses.size(),
                                  model.factors.converged ? "converged" : "not converged"));
  } else {
    add("eigenvalues", io::first_few(eigenvalues));
  }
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
