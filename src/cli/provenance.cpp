#include "cli/provenance.hpp"

#include <fmt/ranges.h>

#include "io/words.hpp"

namespace eigenwatch::cli {
namespace {

constexpr const char* annotation = "eigenwatch.input";

std::string spell(const io::ReadOptions& options) {
  std::string spelt = fmt::format(
      "{} {} {} {} {}:{} {} {:d} {:d} {}", options.columns, options.exclude, options.missing,
      options.time.value_or(""), options.rows.first, options.rows.end.value_or(-1),
      options.transpose, options.text.separator.value_or(0), options.text.decimal.value_or(0),
      options.text.header_line.value_or(-1));
  // Only where they are given, so that an option that is added later changes no stored digest.
  if (!options.variables.empty()) spelt += fmt::format(" --variable {}", options.variables);
  if (!options.time_format.empty()) spelt += " --time-format " + options.time_format;
  if (!options.from.empty()) spelt += " --from " + options.from;
  if (!options.to.empty()) spelt += " --to " + options.to;
  return spelt;
}

/// Each option, and how its value is asked for.
std::map<std::string, std::string> spell(const FitOptions& options) {
  const std::string count = options.components ? fmt::format("--components {}", *options.components)
                            : options.variance ? fmt::format("--variance {}", *options.variance)
                            : options.auto_components || has_factors(options.method)
                                ? "--components auto"
                                : "--components mean";
  std::map<std::string, std::string> spelt{
      {"--components", count},
      {"--variance", count},
      {"--no-scale", options.scale ? "scaling" : "--no-scale"},
      {"--no-centre", options.centre ? "centring" : "--no-centre"}};
  const auto add = [&](const char* name, const auto& value) {
    spelt[name] = fmt::format("{} {}", name, value);
  };
  add("--method", io::word_for(options.method));
  add("--false-alarm-rate", options.false_alarm_rate);
  add("--limits", io::word_for(options.limits));
  add("--contrast", io::word_for(options.contrast));
  add("--form", io::word_for(options.form));
  add("--tolerance", options.tolerance);
  add("--max-iterations", options.max_iterations);
  add("--seed", options.seed);
  add("--lags", options.lags);
  add("--smooth", options.smooth);
  spelt["--covariates"] = options.covariates.empty()
                              ? "no covariates"
                              : fmt::format("--covariates {}", fmt::join(options.covariates, ","));
  spelt["--keep-wild-rows"] = options.keep_wild_rows ? "--keep-wild-rows" : "wild rows left out";
  spelt["--allow-drift"] = options.allow_drift ? "--allow-drift" : "no allowance for drift";
  add("--noise", io::word_for(options.noise));
  const Framing& framing = options.framing;
  spelt["--window"] = framing.window ? fmt::format("--window {}", *framing.window) : "no window";
  spelt["--cycle"] = framing.cycle ? fmt::format("--cycle {}", *framing.cycle) : "no cycle";
  add("--features", !framing.rms ? "bands" : framing.bands > 0 ? "rms,bands" : "rms");
  add("--bands", framing.bands);
  return spelt;
}

}  // namespace

Provenance::Provenance(const Input& input, const io::ReadOptions& options)
    : digest_(io::hash_of(spell(options), input.index_in_array)) {
  for (const auto& path : input.parts.empty() ? std::span(&input.path, 1) : input.parts) {
    const io::InputFile file(path);
    digest_ = io::hash_of(fmt::to_string(file.fingerprint(file.size())), digest_);
    if (file.size() <= io::fingerprint_bytes) continue;
    unseen_change_ =
        std::max(unseen_change_, io::version_of(path).value_or(io::FileVersion{}).modified);
  }
}

void Provenance::write_to(Model& model) const {
  model.annotations[annotation] = fmt::to_string(digest_);
}

void Provenance::erase_from(Model& model) { model.annotations.erase(annotation); }

bool Provenance::is_in(const Model& model) { return model.annotations.contains(annotation); }

bool Provenance::matches(const Model& model, const io::FileVersion& version) const {
  const auto stored = model.annotations.find(annotation);
  return stored != model.annotations.end() && stored->second == fmt::to_string(digest_) &&
         unseen_change_ <= version.modified;
}

void refuse_conflicts(const Settings& settings, const FitOptions& stored) {
  const auto asked = spell(settings.fit);
  const auto held = spell(stored);
  for (const std::string& name : settings.stated) {
    if (!held.contains(name) || held.at(name) == asked.at(name)) continue;
    throw Error(Status::bad_input,
                fmt::format("its model was fitted with {}, and an update cannot change that to {}; "
                            "drop the option, or fit afresh with --overwrite",
                            held.at(name), asked.at(name)));
  }
}

}  // namespace eigenwatch::cli
