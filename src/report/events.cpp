#include "eigenwatch/events.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/picked_rows.hpp"

namespace eigenwatch {

std::span<const Cause> Event::responsible() const {
  const auto is_minor = [&](const Cause& cause) { return 2 * cause.share < causes[0].share; };
  return {causes.begin(), std::ranges::find_if(causes, is_minor)};
}

class EventFinder::OpenEvent {
 public:
  /// 0 between events.
  Index rows() const { return event_.rows.count; }

  /// Row `r` of these scores is the stream's `row`.
  void add_row(Index row, const Scores& scores, Index r) {
    if (event_.rows.count++ == 0) event_.rows.first = row;
    if (scores.out_of_range.size() > 0) event_.out_of_range_rows += scores.out_of_range[r];
    if (rows() > 1 && scores.score[r] <= event_.peak_score) return;
    event_.peak_row = row;
    event_.peak_score = scores.score[r];
    event_.limit = scores.limit;
    top_channel_ = scores.top_channel[r];
  }

  void add_sample(std::span<const double> contributions, std::span<const double> sizes,
                  Index weight) {
    if (report::overflowed(contributions)) return;
    contributions_.add(contributions, static_cast<double>(weight));
    sizes_.add(sizes, static_cast<double>(weight));
  }

  Event close() {
    event_.causes = causes();
    contributions_.clear();
    sizes_.clear();
    return std::exchange(event_, {});
  }

 private:
  std::vector<Cause> causes() const {
    const auto larger = [](const Cause& a, const Cause& b) { return a.share > b.share; };
    std::vector<Cause> causes;
    causes.reserve(Event::most_causes + 1);
    double total = 0;
    for (Index c = 0; c < contributions_.channels(); ++c) {
      const Cause cause{c, contributions_[c], sizes_[c]};
      if (!(cause.share > 0)) continue;
      total += cause.share;
      if (std::ssize(causes) == Event::most_causes && !larger(cause, causes.back())) continue;
      causes.insert(std::ranges::upper_bound(causes, cause, larger), cause);
      if (std::ssize(causes) > Event::most_causes) causes.pop_back();
    }
    if (!std::isnormal(total))
      return std::vector<Cause>(top_channel_ >= 0, {top_channel_, 1, NAN, NAN});
    for (Cause& cause : causes) {
      cause.share /= total;
      cause.spread = sizes_.deviation(cause.channel);
    }
    return causes;
  }

  Event event_;
  Index top_channel_ = -1;  // At the peak.
  report::ChannelMeans contributions_;
  report::ChannelMeans sizes_;
};

EventFinder::EventFinder(const Engine& engine, const Model& model)
    : engine_(&engine), model_(&model), open_(std::make_unique<OpenEvent>()) {}

EventFinder::~EventFinder() = default;
EventFinder::EventFinder(EventFinder&&) noexcept = default;
EventFinder& EventFinder::operator=(EventFinder&&) noexcept = default;

std::vector<Event> EventFinder::add(const Stream& rows, const Scores& scores) {
  std::vector<Event> ended;
  add(rows, scores, [&](Event event) { ended.push_back(std::move(event)); });
  return ended;
}

void EventFinder::add(const Stream& rows, const Scores& scores,
                      const std::function<void(Event)>& take) {
  const Index count = scores.alarm.size();
  std::vector<Index> picks;
  for (Index r = 0, place = open_->rows(); r < count; ++r) {
    if (scores.alarm[r] && report::sample_weight(place) > 0) picks.push_back(r);
    place = scores.alarm[r] ? place + 1 : 0;
  }
  report::PickedRows contributions(*engine_, *model_, Deviation::contribution, rows, count, picks);
  report::PickedRows sizes(*engine_, *model_, Deviation::fault_size, rows, count, picks);

  for (Index r = 0; r < count; ++r) {
    if (scores.alarm[r]) {
      const Index weight = report::sample_weight(open_->rows());
      if (weight > 0) open_->add_sample(contributions.next(), sizes.next(), weight);
      open_->add_row(rows_ + r, scores, r);
    } else if (open_->rows() > 0) {
      take(open_->close());
    }
  }
  rows_ += count;
}

std::optional<Event> EventFinder::finish() {
  return open_->rows() > 0 ? std::optional(open_->close()) : std::nullopt;
}

std::vector<Event> find_events(const Engine& engine, const Model& model, const Stream& stream,
                               const Scores& scores) {
  EventFinder finder(engine, model);
  std::vector<Event> events = finder.add(stream, scores);
  if (auto last = finder.finish()) events.push_back(*std::move(last));
  return events;
}

}  // namespace eigenwatch
