// Consecutive alarms as events, each with the channels that caused it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "eigenwatch/engine.hpp"

namespace eigenwatch {

struct Cause {
  Index channel = 0;  ///< Among the model's.
  double share = 0;   ///< Of all channels' contributions to the event.
  /// By how much the channel reads too high, in its own units, if it alone is at fault: the mean
  /// over the event.
  double size = 0;
  double spread = 0;  ///< The deviation of that over the event, which shows a fault that swings.

  bool operator==(const Cause&) const = default;
};

struct Event {
  static constexpr Index most_causes = 8;

  RowRange rows;  ///< Counted from the first row that was scored, as is the peak's.
  Index peak_row = 0;
  double peak_score = 0;
  double limit = 0;
  Index out_of_range_rows = 0;  ///< Those with covariates outside the trained range.
  std::vector<Cause> causes;    ///< The largest contribution first.

  /// The causes that contribute at least half as much as the first.
  std::span<const Cause> responsible() const;
};

/// Takes a stream slice by slice, and holds only the event that is still open. How the stream is
/// sliced changes nothing. The engine and the model must outlive it.
class EventFinder {
 public:
  EventFinder(const Engine& engine, const Model& model);
  ~EventFinder();
  EventFinder(EventFinder&&) noexcept;
  EventFinder& operator=(EventFinder&&) noexcept;

  /// `scores` are those of the last rows of `rows`; any rows before those serve as lags. Returns
  /// the events that have ended. Throws Error where the engine fails.
  std::vector<Event> add(const Stream& rows, const Scores& scores);
  /// The same, but hands over each event as it ends, so that many need not be held at once.
  void add(const Stream& rows, const Scores& scores, const std::function<void(Event)>& take);
  /// Ends the event that reaches the last row, if there is one.
  std::optional<Event> finish();

 private:
  class OpenEvent;

  const Engine* engine_;
  const Model* model_;
  Index rows_ = 0;
  std::unique_ptr<OpenEvent> open_;
};

/// The events of a whole stream, from the scores that `model` gave it.
std::vector<Event> find_events(const Engine& engine, const Model& model, const Stream& stream,
                               const Scores& scores);

}  // namespace eigenwatch
