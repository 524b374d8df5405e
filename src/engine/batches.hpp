// How a call's streams are grouped, or split, for the lanes of the GPUs.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <mutex>

#include "engine/gpu.hpp"
#include "engine/task.hpp"

namespace eigenwatch {

/// One bit per ordinal.
using GpuSet = std::uint64_t;
static_assert(most_gpus <= 64);

inline GpuSet only(const Gpu& gpu) { return GpuSet{1} << gpu.ordinal(); }

/// The device memory that a stream takes while the work is under way.
Index footprint(const Stream& stream, const Cost& cost);

struct GpuBatch {
  std::vector<Index> positions;
  /// For one stream that is split: the GPU of each shard, in order of ordinal. Else empty.
  std::vector<Gpu*> shards;
  GpuSet takers = 0;
  Index bytes = 0;
};

/// The batches depend on the call alone, not on timing. Safe to take from on several threads.
class BatchQueue {
 public:
  /// `allowed` holds, for each of the call's streams, the GPUs that may run it: none to leave it
  /// out.
  BatchQueue(const Call& call, std::span<const GpuSet> allowed, std::deque<Gpu>& gpus);

  /// The largest batch first, so that none is left to run alone at the end; but a batch that fewer
  /// GPUs may take goes before that.
  std::optional<GpuBatch> take(const Gpu& gpu);

  /// How many lanes the batches would fill if they all ran at once.
  Index lanes() const { return lanes_; }

 private:
  std::mutex mutex_;
  std::list<GpuBatch> waiting_;
  Index lanes_ = 0;
};

}  // namespace eigenwatch
