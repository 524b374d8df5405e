#include "report/notable_events.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace eigenwatch::report {
namespace {

bool longer(const Event& a, const Event& b) {
  return std::tie(a.rows.count, a.peak_score, a.peak_row) >
         std::tie(b.rows.count, b.peak_score, b.peak_row);
}

bool higher(const Event& a, const Event& b) {
  return std::tie(a.peak_score, a.peak_row) > std::tie(b.peak_score, b.peak_row);
}

bool later(const Event& a, const Event& b) { return a.peak_row > b.peak_row; }

}  // namespace

NotableEvents::NotableEvents(const Model& model, Index count)
    : count_(count), channels_(model.channels.names.size()) {}

void NotableEvents::add(Event event) {
  const auto rows = static_cast<double>(event.rows.count);
  rows_ += rows;
  for (const Cause& cause : event.causes) channels_[cause.channel].rows += cause.share * rows;
  if (!event.causes.empty()) {
    Blame& first = channels_[event.causes[0].channel];
    if (event.rows.count > first.longest_led) {
      first.longest_led = event.rows.count;
      first.cause = event.causes[0];
    }
  }
  events_.push_back(std::move(event));
  if (std::ssize(events_) > 8 * count_) prune();
}

void NotableEvents::prune() {
  auto rest = events_.begin();
  for (const auto& [order, count] :
       {std::pair{&longer, count_}, {&higher, count_ / 4}, {&later, count_ / 4}}) {
    const auto end = rest + std::min(count, events_.end() - rest);
    std::nth_element(rest, end, events_.end(), order);
    rest = end;
  }
  events_.erase(rest, events_.end());
}

const std::vector<Event>& NotableEvents::kept() {
  prune();
  std::sort(events_.begin(), events_.end(), longer);
  return events_;
}

std::vector<Cause> NotableEvents::causes() const {
  std::vector<Cause> causes;
  for (Index c = 0; c < std::ssize(channels_); ++c) {
    if (channels_[c].rows > 0) causes.push_back({c, channels_[c].rows / rows_, NAN, NAN});
  }
  std::ranges::stable_sort(causes, std::greater(), &Cause::share);
  causes.resize(std::min(std::ssize(causes), Event::most_causes));
  return causes;
}

}  // namespace eigenwatch::report
