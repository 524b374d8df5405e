#include "monitor/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/precision.hpp"
#include "methods/pca.hpp"
#include "monitor/limit_recipe.hpp"

namespace eigenwatch {
namespace {

/// In limits of a single row. One wild row must not hold a whole window in alarm.
constexpr double most_counted = 3;
/// In the same unit. Such a row still alarms by itself.
constexpr double gross_row = 16;

/// Of scores above their origin. It sums whole numbers, so its bits do not depend on where it
/// began.
class MovingMean {
 public:
  MovingMean(Index span, double row_limit, double typical)
      : unit_(most_counted * row_limit / most_units), typical_(units_of(typical)), window_(span) {}

  /// The rows before count as typical ones.
  void restart() {
    seen_ = 0;
    excess_ = 0;
  }
  double next(double score) {
    const Index span = std::ssize(window_);
    Index& slot = window_[seen_ % span];
    if (seen_++ >= span) excess_ -= slot;
    slot = std::isnan(score) ? 0 : units_of(score) - typical_;
    excess_ += slot;
    return static_cast<double>(excess_ + span * typical_) / static_cast<double>(span) * unit_;
  }
  Index units_of(double score) const {
    return static_cast<Index>(std::clamp(score / unit_, 0.0, most_units));
  }

 private:
  static constexpr double most_units = 0x1p40;
  double unit_;
  Index typical_;
  std::vector<Index> window_;
  Index seen_ = 0;
  Index excess_ = 0;
};

template <class T>
void smooth_as(Scores& scores, const Model& model, std::span<const Index> breaks) {
  const double origin = model.score_origin;
  const Index span = model.options.smooth;
  MovingMean mean(span, model.smoothing.row_limit - origin, model.smoothing.typical - origin);
  // Each row in the window votes for its top channel, with its score.
  struct Vote {
    std::int32_t channel = no_channel;
    Index weight = 0;
  };
  std::vector<Vote> votes(span);
  std::vector<Index> tally(model.channels.names.size());
  const auto withdraw = [&](Vote& vote) {
    if (vote.channel != no_channel) tally[vote.channel] -= vote.weight;
    vote = {};
  };

  const double gross_weight =
      (model.limit - origin) / (gross_row * (model.smoothing.row_limit - origin));
  // The score of a constant channel that has moved only stands in for an infinite one.
  std::vector<char> constant(tally.size());
  for (const ConstantChannel& fixed : model.pca.constant_channels)
    constant[model.channel_of(fixed.channel)] = 1;
  T* const values = static_cast<T*>(scores.score.data());
  auto next_break = breaks.begin();
  for (Index row = 0, start = 0; row < scores.score.size(); ++row) {
    if (next_break != breaks.end() && *next_break == row) {
      for (Index r = std::max(start, row - span); r < row; ++r) withdraw(votes[r % span]);
      mean.restart();
      start = *next_break++;
    }
    Vote& vote = votes[row % span];
    withdraw(vote);
    const double score = values[row] - origin;
    if (scores.alarm[row]) {
      vote = {scores.top_channel[row], mean.units_of(score)};
      tally[vote.channel] += vote.weight;
    }
    const double own = score * (scores.alarm[row] && constant[vote.channel] ? 1 : gross_weight);
    const bool alone = own > model.limit - origin && scores.alarm[row];
    const double smoothed = origin + std::fmax(mean.next(score), own);
    if (std::isnan(score)) continue;
    values[row] = static_cast<T>(smoothed);
    const bool alarm = values[row] > model.limit;
    scores.alarm.data()[row] = alarm;
    if (alarm && alone) continue;  // It keeps its own top channel.
    scores.top_channel.data()[row] =
        alarm ? static_cast<std::int32_t>(std::ranges::max_element(tally) - tally.begin())
              : no_channel;
  }
}

/// Enough for some 40 windows to exceed the limit.
std::vector<RowRange> stretches_of(RowRange fold, const FitOptions& options) {
  const double wanted = 40.0 * options.smooth / options.false_alarm_rate / 5;
  const auto rows =
      std::max(static_cast<Index>(std::clamp(wanted, 0x1p14, 0x1p18)), 4 * options.smooth);
  if (fold.count <= rows) return {fold};
  const Index count = std::clamp<Index>(rows / (16 * options.smooth), 1, 16);
  std::vector<RowRange> stretches;
  stretches.reserve(count);
  for (Index s = 0; s < count; ++s)
    stretches.push_back({fold.first + part_of(fold.count, s, count).first, rows / count});
  return stretches;
}

}  // namespace

void smooth(Scores& scores, const Model& model, std::span<const Index> breaks) {
  if (model.options.smooth == 1) return;
  with_type(scores.score.precision(), [&]<class T>(T) { smooth_as<T>(scores, model, breaks); });
}

std::vector<HeldOut> score_held_out(Backend& backend, std::span<const HeldOutJob> jobs) {
  std::vector<ScoringJob> passes;
  std::vector<std::size_t> owners;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    const auto& [rows, model, rule] = jobs[j];
    for (const RowRange& stretch : stretches_of(rows.range, model->options)) {
      passes.push_back({{rows.stream, stretch}, model->pca.input_precision, rule});
      owners.push_back(j);
    }
  }
  const std::vector<Scores> scores = score_rows(backend, passes);
  std::vector<HeldOut> folds(jobs.size());
  for (std::size_t p = 0; p < passes.size(); ++p) {
    const auto* wide = std::get_if<WideRule>(passes[p].rule);
    const double origin = wide != nullptr ? wide->statistics[score_statistic].origin : 0;
    for (Index r = 0; r < scores[p].score.size(); ++r) {
      if (!std::isnan(scores[p].score[r]))
        folds[owners[p]].scores.push_back(scores[p].score[r] - origin);
    }
  }
  return folds;
}

// A model's own rows would not do: fitting takes most from their slow part, which a mean keeps.
void set_smoothed_limit(Model& model, std::span<const HeldOut> folds, double inflation) {
  // A fold that differs more from the others has a regime of its own, which the model has learnt.
  constexpr double most_difference = 1.25;
  const double origin = model.score_origin;
  const double row_limit = model.limit - origin;
  std::vector<double> ratios, scores;
  for (const HeldOut& fold : folds) ratios.push_back(fold.ratio);
  const double median = median_of_finite(ratios);
  for (const HeldOut& fold : folds) {
    const double factor = inflation / fold.ratio *
                          std::clamp(fold.ratio / median, 1 / most_difference, most_difference);
    if (!std::isfinite(factor)) continue;
    for (const double score : fold.scores)
      scores.push_back(std::min(factor * score, most_counted * row_limit));
  }
  const auto count = static_cast<double>(scores.size());
  const double typical = std::fmin(std::reduce(scores.begin(), scores.end()) / count, row_limit);
  model.smoothing = {model.limit, origin + typical};
  if (scores.empty()) return;

  MovingMean mean(model.options.smooth, row_limit, typical);
  for (double& score : scores) score = mean.next(score);
  std::ranges::sort(scores);
  const double windows = count / static_cast<double>(model.options.smooth);
  const double limit = exceeded_by(model.options.false_alarm_rate, scores, windows);
  // Rounding must not tip tied means over, nor typical rows.
  const double margin = (tie_margin - 1) * (row_limit - typical) + 1e-6 * row_limit;
  model.limit = origin + std::min(std::max(limit, typical) + margin, row_limit);
}

}  // namespace eigenwatch
