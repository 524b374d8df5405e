#include "engine/batches.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace eigenwatch {
namespace {

/// Below this, a batch's launches cost more than overlapping its copy gains.
constexpr Index least_batch_bytes = Index{16} << 20;

/// The part of a footprint that grows with the rows. Those on the device need only their results.
Index row_footprint(const Stream& stream, const Cost& cost) {
  return (stream.memory() == Memory::device ? stream.bytes() / 8 : stream.bytes()) +
         cost.copies * stream.bytes();
}

/// Cuts the streams that the same GPUs may run into batches.
class Planner {
 public:
  Planner(const Call& call, GpuSet allowed, std::deque<Gpu>& gpus)
      : call_(call), allowed_(allowed) {
    std::multimap<int, Gpu*> by_lane;
    for (Gpu& gpu : gpus) {
      if ((allowed & only(gpu)) == 0) continue;
      batch_bytes_ = std::min(batch_bytes_, gpu.device().batch_bytes());
      resident_bytes_ = std::min(resident_bytes_, gpu.device().resident_bytes());
      for (int lane = 0; lane < gpu.device().lanes(); ++lane) by_lane.emplace(lane, &gpu);
    }
    for (const auto& entry : by_lane) lanes_.push_back(entry.second);
  }

  /// Makes at least one batch per lane where that lets copies overlap.
  std::list<GpuBatch> plan(std::vector<Index> positions) {
    const auto bytes_at = [&](Index p) { return footprint(call_.streams[p], call_.task.cost); };
    std::ranges::stable_sort(positions, std::greater{}, bytes_at);
    Index total = 0;
    for (const Index position : positions) total += bytes_at(position);
    const Index fair_share = total / std::ssize(lanes_) + 1;
    const Index target = std::min(batch_bytes_, std::max(least_batch_bytes, fair_share));

    std::list<GpuBatch> batches;
    GpuBatch* open = nullptr;
    for (const Index position : positions) {
      const Index bytes = bytes_at(position);
      if (const Index count = shard_count(call_.streams[position], fair_share); count > 1) {
        const std::vector<Gpu*> shards = next_lanes(count);
        batches.push_back({{position}, shards, only(*shards.front()), bytes});
        continue;
      }
      if (open == nullptr || open->bytes >= target || open->bytes + bytes > batch_bytes_) {
        open = &batches.emplace_back(GpuBatch{.takers = allowed_});
      }
      open->positions.push_back(position);
      open->bytes += bytes;
    }
    return batches;
  }

 private:
  /// A stream stays whole if it fits one lane and the other lanes have as much to do.
  Index shard_count(const Stream& stream, Index fair_share) const {
    const Index bytes = row_footprint(stream, call_.task.cost);
    if (stream.memory() == Memory::device || bytes <= std::min(fair_share, resident_bytes_)) {
      return 1;
    }
    // A shard with fewer rows than channels would be smaller than the matrices that it sends back.
    return std::min(
        {(bytes - 1) / batch_bytes_ + 1, std::ssize(lanes_), stream.rows() / stream.channels()});
  }

  std::vector<Gpu*> next_lanes(Index count) {
    std::vector<Gpu*> gpus(lanes_.begin(), lanes_.begin() + count);
    std::ranges::rotate(lanes_, lanes_.begin() + count);
    std::ranges::sort(gpus, {}, &Gpu::ordinal);
    return gpus;
  }

  const Call& call_;
  GpuSet allowed_;
  std::vector<Gpu*> lanes_;  // Each GPU's first, then each one's second, and so on.
  Index batch_bytes_ = std::numeric_limits<Index>::max();
  Index resident_bytes_ = std::numeric_limits<Index>::max();
};

}  // namespace

Index footprint(const Stream& stream, const Cost& cost) {
  constexpr Index matrices = 16;  // Those of the stream and of its folds.
  // A stream with few rows gets no covariance, and each of its folds' models is made alone.
  const Index width = std::min({stream.channels(), stream.rows() / 4 + 1, cost.width});
  return row_footprint(stream, cost) + matrices * stream.channels() * width * Index{sizeof(double)};
}

BatchQueue::BatchQueue(const Call& call, std::span<const GpuSet> allowed, std::deque<Gpu>& gpus) {
  std::map<GpuSet, std::vector<Index>> groups;
  for (Index position = 0; position < std::ssize(allowed); ++position) {
    if (allowed[position] != 0) groups[allowed[position]].push_back(position);
  }
  for (auto& [set, positions] : groups) {
    waiting_.splice(waiting_.end(), Planner(call, set, gpus).plan(std::move(positions)));
  }
  waiting_.sort([](const GpuBatch& a, const GpuBatch& b) {
    return std::pair(std::popcount(a.takers), -a.bytes) <
           std::pair(std::popcount(b.takers), -b.bytes);
  });
  for (const GpuBatch& batch : waiting_) lanes_ += std::max<Index>(1, std::ssize(batch.shards));
}

std::optional<GpuBatch> BatchQueue::take(const Gpu& gpu) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      waiting_, [&](const GpuBatch& batch) { return (batch.takers & only(gpu)) != 0; });
  if (found == waiting_.end()) return {};
  GpuBatch batch = std::move(*found);
  waiting_.erase(found);
  return batch;
}

}  // namespace eigenwatch
