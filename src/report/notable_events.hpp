// The few events that the page lists, and what all of them blame.
#pragma once

#include <cmath>

#include "eigenwatch/events.hpp"

namespace eigenwatch::report {

class NotableEvents {
 public:
  /// Keeps the `count` longest, and a quarter as many each of the highest and of the latest.
  NotableEvents(const Model& model, Index count);

  void add(Event event);
  /// The longest first.
  const std::vector<Event>& kept();
  /// The shares over the rows of every event, the largest first, without sizes.
  std::vector<Cause> causes() const;
  /// From the longest event that blames this channel first. If none does, its size is NaN.
  Cause cause_on(Index channel) const { return channels_[channel].cause; }

 private:
  struct Blame {
    double rows = 0;  ///< Its shares of the events' rows.
    Index longest_led = 0;
    Cause cause = {.size = NAN};
  };

  void prune();

  Index count_;
  std::vector<Event> events_;
  std::vector<Blame> channels_;
  double rows_ = 0;
};

}  // namespace eigenwatch::report
