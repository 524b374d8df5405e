#include "monitor/sustained_alarms.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "monitor/apply.hpp"

namespace eigenwatch {
namespace {

/// Page's test on the alarms. The evidence is the log-likelihood ratio of "damaged" to "healthy",
/// held between 0 and `certain`. A stretch runs from its last 0 to its last `certain`.
class Watch {
 public:
  explicit Watch(const Model& model) : evidence_(std::min(model.history.alarm_evidence, certain)) {
    const double healthy = std::max(model.options.false_alarm_rate, 0.01);
    const double damaged = std::min(std::max(0.15, 5 * healthy), (1 + healthy) / 2);
    per_alarm_ = std::log(damaged / healthy);
    per_quiet_row_ = std::log((1 - damaged) / (1 - healthy));
  }

  void see(const Scores& scores) {
    for (Index r = 0; r < scores.alarm.size(); ++r) {
      ++seen_;
      if (std::isnan(scores.score[r])) continue;
      evidence_ = std::clamp(evidence_ + (scores.alarm[r] != 0 ? per_alarm_ : per_quiet_row_), 0.0,
                             certain);
      if (evidence_ == certain) end_ = seen_;
      if (evidence_ == 0) close_stretch();
    }
  }

  /// Rows cannot be unlearnt, so less evidence will do for a stretch that may go on tomorrow.
  SustainedAlarms finish() && {
    if (evidence_ > suspicious) end_ = seen_;
    close_stretch();
    return {std::move(stretches_), evidence_};
  }

 private:
  static constexpr double certain = 60;     // At a rate of 1%, 23 alarms in a row.
  static constexpr double suspicious = 10;  // Or 4.

  void close_stretch() {
    if (end_ > first_) stretches_.push_back({first_, end_ - first_});
    first_ = seen_;
  }

  double evidence_;
  double per_alarm_ = 0;
  double per_quiet_row_ = 0;
  Index seen_ = 0;
  Index first_ = 0;
  Index end_ = 0;
  std::vector<RowRange> stretches_;
};

}  // namespace

std::vector<SustainedAlarms> find_sustained_alarms(
    Backend& backend, std::span<const Stream> streams,
    const std::function<const Model&(Index)>& model_of) {
  constexpr Index slice_rows = 1 << 19;
  std::vector<Watch> watches;
  Index longest = 0;
  for (Index s = 0; s < std::ssize(streams); ++s) {
    watches.emplace_back(model_of(s));
    longest = std::max(longest, streams[s].rows());
  }
  for (Index first = 0; first < longest; first += slice_rows) {
    const Results<Scores> scores = score_streams(backend, streams, model_of, {first, slice_rows});
    parallel_for(std::ssize(streams), [&](Index s) { watches[s].see(scores[s].value()); });
  }
  std::vector<SustainedAlarms> found;
  found.reserve(watches.size());
  for (Watch& watch : watches) found.push_back(std::move(watch).finish());
  return found;
}

}  // namespace eigenwatch
