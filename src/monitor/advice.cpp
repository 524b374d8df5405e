#include "monitor/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/listed.hpp"

namespace eigenwatch {
namespace {

/// About how many independent rows the kept ones are worth, from the channels' mean correlation
/// between one row and the next.
double independent_rows(const Model& model) {
  const Matrix& sample = model.history.sample;
  const Index step = sample.columns / 64 + 1;
  double correlations = 0, channels = 0;
  for (Index c = 0; c < sample.columns; c += step) {
    double mean = 0, scatter = 0, steps = 0;
    for (Index r = 0; r < sample.rows; ++r) mean += (sample(r, c) - sample(0, c)) / sample.rows;
    for (Index r = 0; r < sample.rows; ++r) {
      scatter += std::pow(sample(r, c) - sample(0, c) - mean, 2);
      if (r > 0) steps += std::pow(sample(r, c) - sample(r - 1, c), 2);
    }
    if (!std::isnormal(scatter)) continue;
    correlations += 1 - steps / (2 * scatter);
    ++channels;
  }
  const double correlation = channels > 0 ? std::max(correlations / channels, 0.0) : 0;
  return sample.rows * (1 - correlation) / (1 + correlation);
}

}  // namespace

std::vector<std::string> advice_on(const Model& model, const std::vector<double>& drift,
                                   double inflation) {
  std::vector<std::string> notes;
  const FitOptions& options = model.options;
  if (options.limits == LimitRule::textbook) return notes;
  const auto rows = static_cast<double>(model.pca.rows);

  std::vector<std::string> drifting;
  for (std::size_t s = 0; s < drift.size(); ++s) {
    if (drift[s] > 0) drifting.push_back(model.channels.names[s]);
  }
  if (!drifting.empty()) {
    notes.push_back(fmt::format(
        "these channels drift through the training rows: {}; {}", listed(drifting),
        options.allow_drift
            ? "their levels are allowed to wander, so only a large change in them alarms"
            : "further drift will alarm, so train on a longer record, name its cause "
              "as a covariate, or allow drift"));
  }
  if (options.allow_drift && model.is_wide())
    notes.emplace_back("no drift is allowed for: that needs twice as many rows as channels");

  constexpr double most_inflation = 2, least_independent_rows = 20;
  if (inflation > most_inflation) {
    notes.push_back(
        fmt::format("the record is short for how slowly its rows change: a fifth that is held "
                    "out scores {:.1f} times too high, so the limit is raised and uncertain, and "
                    "slight faults will be missed",
                    inflation));
  } else if (model.is_wide() &&
             independent_rows(model) < std::min(least_independent_rows, rows / 3)) {
    notes.push_back(
        fmt::format("the rows change so slowly that they are worth only about {:.0f} independent "
                    "ones, so the limit cannot be trusted; train on a longer record",
                    std::ceil(independent_rows(model))));
  }
  const double exceeding = rows * options.false_alarm_rate / static_cast<double>(options.smooth);
  if (exceeding < 0.1) {
    notes.push_back(
        fmt::format("{} rows are too few to show a false-alarm rate of {:g}, so the limit comes "
                    "from a fitted tail; about {:.0f} rows would measure it",
                    model.pca.rows, options.false_alarm_rate, 4 * rows / exceeding));
  }
  return notes;
}

}  // namespace eigenwatch
