#include "engine/batches.hpp"

#include <algorithm>

namespace eigenwatch {
namespace {

/// Below this, a batch's launches cost more than overlapping its copy gains.
constexpr Index least_batch_bytes = Index{16} << 20;

/// The device memory that a stream takes: its rows, unless they are there already, and the small
/// matrices of its folds.
Index footprint(const Stream& stream) {
  constexpr Index matrices = 16;
  const Index rows = stream.memory() == Memory::device ? stream.bytes() / 8 : stream.bytes();
  return rows + matrices * stream.channels() * stream.channels() * Index{sizeof(double)};
}

}  // namespace

void BatchQueue::add(std::span<const Stream> streams, std::span<const Index> positions, int home,
                     Index batch_bytes, int lanes) {
  Index total = 0;
  for (const Index position : positions) total += footprint(streams[position]);
  const Index target = std::min(batch_bytes, std::max(least_batch_bytes, total / lanes + 1));
  auto& batches = waiting_[home];
  Index held = target;
  for (const Index position : positions) {
    const Index bytes = footprint(streams[position]);
    if (held >= target || held + bytes > batch_bytes) {
      batches.emplace_back();
      ++size_;
      held = 0;
    }
    batches.back().push_back(position);
    held += bytes;
  }
}

std::vector<Index> BatchQueue::take(int ordinal) {
  const std::lock_guard lock(mutex_);
  for (const int home : {ordinal, any_device}) {
    auto& batches = waiting_[home];
    if (batches.empty()) continue;
    std::vector<Index> batch = std::move(batches.front());
    batches.pop_front();
    return batch;
  }
  return {};
}

}  // namespace eigenwatch
