#include "cli/arguments/learning.hpp"

namespace eigenwatch::cli {
namespace {

constexpr const char* ica_group = "Learning, with --method ica";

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
      add(app, "--components", "N|mean",
          "Let N lead, or those above the mean eigenvalue; ICA separates N, or else all [mean]",
          "a whole number from 1, or mean", [&options](const std::string& value) {
            return value == "mean" || number_into(options.components, Index{1})(value);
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

  app.option_defaults()->group(ica_group);
  add_word(app, "--contrast", "The measure of non-Gaussianity", options.contrast);
  add_word(app, "--form", "All components at once, or one by one", options.form);
  add(app, "--tolerance", "F", "Stop once no component turns by more, as 1 - |cosine| [0.0001]",
      "a number such as 1e-4", number_into(options.tolerance, 0.0));
  add(app, "--max-iterations", "N", "Stop after this many [200]", "a whole number from 1",
      number_into(options.max_iterations, Index{1}));
  add_seed(app, "Picks the starting rotation", settings);
}

void note_stated_options(const CLI::App& app, Settings& settings) {
  for (const CLI::Option* const option : app.parse_order()) {
    settings.stated.push_back(option->get_name());
    if (option->get_group() == ica_group && settings.fit.method != Method::ica) {
      throw UsageError(option->get_name() + " applies only with --method ica");
    }
  }
}

}  // namespace eigenwatch::cli
