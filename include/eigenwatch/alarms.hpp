// A stream's alarms in a few numbers, by which a fleet is ranked.
#pragma once

#include <optional>
#include <vector>

#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// A row's score on a scale that all models share: 0 for a perfect row, and 1 at the limit.
inline double times_limit(const Model& model, double score, double limit) {
  return (score - model.score_origin) / (limit - model.score_origin);
}

struct AlarmSummary {
  Index rows = 0;
  Index unscored_rows = 0;
  Index alarms = 0;
  Index out_of_range_alarms = 0;  ///< Those with covariates outside the trained range.
  Index events = 0;               ///< Runs of consecutive alarms.
  Index longest_event = 0;        ///< In rows.

  /// Alarms are sustained over a stretch in which they outnumber a fifth of the rows, plus the
  /// expected false alarms, by at least 8. Unlike an event, it bridges the quiet rows of a faint
  /// fault. This is the stretch with the largest such excess.
  std::optional<RowRange> sustained;
  Index sustained_count = 0;
  std::vector<RowRange> first_sustained;  ///< Up to 200 of them, in order.
  /// The channel that most alarms name: those of `sustained`, if it is set.
  std::optional<Index> top_channel;
  bool top_has_majority = false;  ///< Whether more than half of those alarms name it.

  double share() const;  ///< Of the scored rows, those in alarm.
  /// Higher is worse: sustained alarms outrank any others, and then the share counts.
  double severity() const { return share() + (sustained ? 1 : 0); }
};

/// Takes a stream's scores slice by slice. How they are sliced changes nothing.
class AlarmTally {
 public:
  explicit AlarmTally(const Model& model);

  void add(const Scores& scores);
  AlarmSummary summary() const;

 private:
  class Votes {
   public:
    explicit Votes(Index channels) : counts_(channels) {}
    void add(Index channel);
    void clear();
    std::optional<Index> leader() const { return leader_; }
    bool has_majority() const { return leader_ && 2 * counts_[*leader_] > total_; }

   private:
    std::vector<Index> counts_;
    std::vector<Index> named_;
    std::optional<Index> leader_;
    Index total_ = 0;
  };

  void add_alarm(Index row, Index channel);
  void extend_stretch(Index row, Index channel);

  AlarmSummary summary_;
  double tolerated_share_;
  Index last_alarm_ = -1;
  Index event_rows_ = 0;
  Votes all_votes_;

  // The stretch that the last alarm belongs to.
  Index stretch_start_ = 0;
  Index stretch_alarms_ = 0;
  double stretch_excess_ = 0;  // The highest that it has had.
  Votes stretch_votes_;
  double best_excess_ = 0;
};

AlarmSummary summarise(const Model& model, const Scores& scores);

}  // namespace eigenwatch
