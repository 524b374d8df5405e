#include "cli/arguments/learning.hpp"

#include "cli/arguments/reading.hpp"

namespace eigenwatch::cli {
namespace {

constexpr const char* iteration_group = "Learning, with the methods that iterate";

/// Whether the method has any use for an option.
bool heeds(Method method, const std::string& option) {
  if (option == "--contrast" || option == "--form") return method == Method::ica;
  if (option == "--noise") return method == Method::mfica || method == Method::fa;
  return method != Method::pca ||
         !io::is_one_of(option, {"--tolerance", "--max-iterations", "--seed"});
}

}  // namespace

void add_seed(CLI::App& app, const std::string& help, Settings& settings) {
  add(app, "--seed", "N", help + " [0]", "a whole number from 0",
      number_into(settings.fit.seed, std::uint64_t{0}));
}

void add_learning(CLI::App& app, Settings& settings) {
  FitOptions& options = settings.fit;
  app.option_defaults()->group("Learning");
  add_word(app, "--method", "The decomposition", options.method);
  auto* const components =
      add(app, "--components", "N|mean|auto",
          "N, those above the mean eigenvalue, or the count with the best BIC [pca: mean; ica: "
          "all; else auto]",
          "a whole number from 1, mean or auto", [&options](const std::string& value) {
            options.auto_components = value == "auto";
            return value == "mean" || value == "auto" ||
                   number_into(options.components, Index{1})(value);
          });
  add(app, "--variance", "F", "Keep enough components for this share of the variance",
      "a share such as 0.95", number_into(options.variance, 0.0))
      ->excludes(components);
  app.add_flag_callback(
      "--no-scale", [&] { options.scale = false; }, "Do not divide by each channel's deviation");
  app.add_flag_callback(
      "--no-centre", [&] { options.centre = false; }, "Do not subtract each channel's mean");
  add(app, "--false-alarm-rate", "F", "The share of healthy rows that may alarm [0.01]",
      "a share such as 0.01", number_into(options.false_alarm_rate, 0.0));
  add_word(app, "--limits", "How alarm limits are set", options.limits);
  add(app, "--lags", "N", "Judge each row together with the N before it [0]",
      "a whole number from 0", number_into(options.lags, Index{0}));
  add(app, "--smooth", "ROWS", "Average the score over this many rows, to see slighter faults [1]",
      "a whole number from 1", number_into(options.smooth, Index{1}));
  repeatable(add(app, "--covariates", "LIST",
                 "Channels such as temperature, whose effect is taken out of the others",
                 "a list of channel names", list_into(options.covariates)));
  app.add_flag("--allow-drift", options.allow_drift,
               "Let the channels that drift in training drift on without an alarm");
  app.add_flag("--keep-wild-rows", options.keep_wild_rows,
               "Learn the few rows that lie far from all others as healthy");
  add_framing(app, options.framing);

  app.option_defaults()->group(iteration_group);
  add_word(app, "--noise", "mfica, fa: a variance for each channel, or one for all", options.noise);
  add_word(app, "--contrast", "ica: the measure of non-Gaussianity", options.contrast);
  add_word(app, "--form", "ica: all components at once, or one by one", options.form);
  add(app, "--tolerance", "F", "Stop once an iteration changes less than this [0.0001]",
      "a number such as 1e-4", number_into(options.tolerance, 0.0));
  add(app, "--max-iterations", "N", "Stop after this many [200]", "a whole number from 1",
      number_into(options.max_iterations, Index{1}));
  add_seed(app, "Picks the start", settings);
}

void note_stated_options(const CLI::App& app, Settings& settings) {
  const Method method = settings.fit.method;
  for (const CLI::Option* const option : app.parse_order()) {
    const std::string& name = settings.stated.emplace_back(option->get_name());
    if (name == "--components" && option->results().back() == "mean" && has_factors(method)) {
      throw UsageError(
          "--components mean applies only with --method pca or ica; give a count, or auto");
    }
    if (option->get_group() != iteration_group || heeds(method, name)) continue;
    std::vector<std::string> others = io::words(method);
    std::erase_if(others, [&](const std::string& word) {
      return !heeds(*io::meaning_of<Method>(word), name);
    });
    throw UsageError(
        fmt::format("{} applies only with --method {}", name, fmt::join(others, " or ")));
  }
}

}  // namespace eigenwatch::cli
