#include "engine/gpu_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <limits>
#include <map>

#include "backend/cuda/cuda.hpp"
#include "core/cancellation.hpp"
#include "core/parallel.hpp"
#include "engine/batches.hpp"
#include "engine/crew.hpp"
#include "engine/split_backend.hpp"
#include "methods/pca.hpp"

namespace eigenwatch {
namespace {

/// The GPU of each lane that a batch runs on, in order of ordinal.
using Lanes = std::span<Gpu* const>;

/// Why a stream did not finish on a GPU that might have run it.
struct Setback {
  std::string device;
  Error cause;

  std::string note(std::string_view ran_on) const {
    return fmt::format("ran on {}: {} failed: {}", ran_on, device, cause.what());
  }
};

/// Calls `visit(gpu, first lane, count)` for each GPU in turn.
template <class Visit>
void for_each_gpu(Lanes lanes, Visit visit) {
  for (Index first = 0, count = 0; first < std::ssize(lanes); first += count) {
    count = std::ranges::count(lanes, lanes[first]);
    visit(*lanes[first], first, count);
  }
}

/// It runs in rounds. A stream that a round does not finish has lost one of its GPUs, so they end.
class GpuCall {
 public:
  GpuCall(const Call& call, Gpus& gpus, int threads)
      : call_(call),
        gpus_(gpus),
        usable_(gpus.usable()),
        threads_(threads),
        allowed_(call.streams.size()),
        setbacks_(call.streams.size()) {
    for (const Gpu& gpu : usable_) {
      every_gpu_ |= only(gpu);
      most_bytes_[&gpu] = std::numeric_limits<Index>::max();
    }
  }

  void run(HostStreams host_streams) {
    for (Index position = 0; position < std::ssize(call_.streams); ++position) {
      if (call_.outcomes[position].waiting()) admit(position, host_streams);
    }
    while (drop_failed_gpus()) run_round();
  }

 private:
  void admit(Index position, HostStreams host_streams) try {
    const Stream& stream = call_.streams[position];
    if (stream.memory() == Memory::device) {
      allowed_[position] = only(gpus_.with_ordinal(cuda::device_holding(stream.view()->data)));
    } else if (host_streams == HostStreams::take) {
      allowed_[position] = every_gpu_;
      if (usable_.empty() && !gpus_.trouble().empty()) {
        call_.outcomes[position].note = "ran on the CPU: " + gpus_.trouble();
      }
    }
  } catch (const Error& error) {
    call_.outcomes[position].error = error;
  }

  /// Returns whether any stream still has a GPU to run on.
  bool drop_failed_gpus() {
    for (const Gpu& gpu : usable_) {
      const std::optional<Error> failure = gpu.failure();
      for (Index position = 0; failure && position < std::ssize(allowed_); ++position) {
        // A stream that never met this GPU need not hear of it while it has another.
        if (allowed_[position] == only(gpu)) set_back(position, gpu, *failure);
        allowed_[position] &= ~only(gpu);
      }
    }
    return std::ranges::any_of(allowed_, [](GpuSet set) { return set != 0; });
  }

  /// Each lane's first batch is dealt out, idle GPUs first, so that a few batches spread widely.
  void run_round() {
    BatchQueue queue(call_, allowed_, usable_);
    std::multimap<int, Gpu*> lanes;
    for (Gpu& gpu : usable_) {
      const int busy = gpu.lanes_wanted();
      for (int lane = 0; lane < gpu.device().lanes(); ++lane) lanes.emplace(busy + lane, &gpu);
    }
    lane_threads_ = std::max<int>(1, threads_ / std::min(queue.lanes(), std::ssize(lanes)));

    std::vector<std::pair<Gpu*, GpuBatch>> dealt;
    for (const auto& [load, gpu] : lanes) {
      if (auto batch = queue.take(*gpu)) dealt.emplace_back(gpu, std::move(*batch));
    }
    std::vector<std::future<void>> workers;
    workers.reserve(dealt.size());
    for (auto& hand : dealt) {
      const auto work = [&] { drive(*hand.first, std::move(hand.second), queue); };
      workers.push_back(std::async(std::launch::async, with_cancellation([this, work] {
                                     ThreadPool(lane_threads_).run(work);
                                   })));
    }
    for (auto& worker : workers) worker.get();
  }

  void drive(Gpu& gpu, std::optional<GpuBatch> batch, BatchQueue& queue) {
    for (; batch && !gpu.failure(); batch = queue.take(gpu)) {
      if (batch->shards.empty()) batch->shards = {&gpu};
      run_batch(batch->shards, batch->positions);
    }
  }

  /// Halving a batch that failed finds a bad source, and relieves a device that is short of memory.
  void run_batch(Lanes lanes, Positions positions) {
    if (!attempt(lanes, positions)) {
      run_batch(lanes, positions.first(positions.size() / 2));
      run_batch(lanes, positions.subspan(positions.size() / 2));
    }
  }

  /// Returns false where the batch should be halved.
  bool attempt(Lanes lanes, Positions positions) {
    const bool divisible = positions.size() > 1;
    Index bytes = 0;
    for (const Index p : positions) bytes += footprint(call_.streams[p], call_.task.cost);
    std::atomic<Index>& most_bytes = most_bytes_.at(lanes.front());
    if (divisible && bytes > most_bytes) return false;
    try {
      run_task(lanes, positions);
      finish(lanes, positions, {});
    } catch (const DeviceError& fault) {
      Gpu& gpu = *lanes[lane_at_fault(fault)];
      if (fault.status() != Status::out_of_memory) {
        gpu.retire(fault);
      } else if (divisible) {
        most_bytes = bytes / 4 * 3;
        return false;
      }
      for (const Index position : positions) set_back(position, gpu, fault);
    } catch (const std::exception&) {
      if (divisible && !is_cancelled()) return false;
      finish(lanes, positions, caught_error());
    }
    return true;
  }

  void run_task(Lanes lanes, Positions positions) const {
    std::vector<Stream> batch;
    batch.reserve(positions.size());
    for (const Index position : positions) batch.push_back(call_.streams[position]);

    std::list<Gpu::Reservation> reservations;
    for_each_gpu(lanes, [&](Gpu& gpu, Index first, Index count) {
      blaming_lane(first, [&] { reservations.emplace_back(gpu, count); });
    });
    if (lanes.size() == 1) {
      return call_.task.run(Gpu::Lane(*lanes.front(), batch).backend(), batch, positions);
    }
    std::list<Gpu::Lane> opened;
    std::vector<Backend*> shards;
    for (Index lane = 0; lane < std::ssize(lanes); ++lane) {
      const Stream shard = batch[0].slice(part_of(batch[0].rows(), lane, std::ssize(lanes)));
      blaming_lane(lane, [&] {
        shards.push_back(&opened.emplace_back(*lanes[lane], std::span(&shard, 1)).backend());
      });
    }
    call_.task.run(*split_backend(batch[0], shards, lane_threads_), batch, positions);
  }

  void finish(Lanes lanes, Positions positions, const std::optional<Error>& error) {
    Index rows = 0;
    for (const Index position : positions) rows += call_.streams[position].rows();
    std::string devices;
    for_each_gpu(lanes, [&](Gpu& gpu, Index first, Index count) {
      devices.append(first > 0 ? "+" : "").append(gpu.device().id());
      if (error) return;
      gpu.meter().count_finished(std::ssize(positions),
                                 part_of(rows, first + count - 1, std::ssize(lanes)).end() -
                                     part_of(rows, first, std::ssize(lanes)).first);
    });
    for (const Index position : positions) {
      const std::optional<Setback>& setback = setbacks_[position];
      call_.outcomes[position] = {error, devices, setback ? setback->note(devices) : ""};
      allowed_[position] = 0;
    }
  }

  void set_back(Index position, const Gpu& gpu, const Error& cause) {
    const Setback& setback = setbacks_[position].emplace(Setback{gpu.device().id(), cause});
    allowed_[position] &= ~only(gpu);
    if (allowed_[position] != 0) return;
    if (gpus_.automatic() && call_.streams[position].memory() == Memory::host) {
      call_.outcomes[position].note = setback.note("the CPU");
    } else {
      call_.outcomes[position] = {cause, setback.device};
    }
  }

  const Call& call_;
  Gpus& gpus_;
  std::deque<Gpu>& usable_;
  GpuSet every_gpu_ = 0;
  int threads_;
  int lane_threads_ = 1;
  /// Per stream, and touched only by the lane that has its batch.
  std::vector<GpuSet> allowed_;
  std::vector<std::optional<Setback>> setbacks_;
  /// No batch of this call is tried near a size at which another ran out of memory.
  std::map<const Gpu*, std::atomic<Index>> most_bytes_;
};

}  // namespace

void run_on_gpus(const Call& call, Gpus& gpus, HostStreams host_streams, int threads) {
  GpuCall(call, gpus, threads).run(host_streams);
}

}  // namespace eigenwatch
