#include "backend/cuda/pinned_ring.hpp"

#include <algorithm>
#include <chrono>

#include "backend/cuda/check.hpp"
#include "core/cancellation.hpp"
#include "core/parallel.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Slice {
  Index part;
  RowRange items;
  Index offset;  ///< In the packing.
};

/// The stretch of a packing that one slot carries.
struct Load {
  Index offset = 0;
  Index bytes = 0;
  std::vector<Slice> slices;

  /// Its place in a slot, where every item is as aligned as it is on the device.
  std::byte* in(std::byte* slot) const { return slot + offset % Packing::widest_alignment; }

  void move(const Mover& mover, std::byte* slot) const {
    const auto move_slice = [&](Index s) {
      mover(slices[s].part, slices[s].items, in(slot) + (slices[s].offset - offset));
    };
    if (bytes > tuning::ring_slice_bytes) return parallel_for(std::ssize(slices), move_slice);
    for (Index s = 0; s < std::ssize(slices); ++s) move_slice(s);
  }
};

std::vector<Load> cut_into_loads(const Packing& packing, Index slot_bytes) {
  const Index load_bytes = slot_bytes - Packing::widest_alignment;
  std::vector<Load> loads;
  const Index slice_bytes = std::min(tuning::ring_slice_bytes, load_bytes);
  for (Index p = 0; p < std::ssize(packing.parts()); ++p) {
    const Packing::Part& part = packing.parts()[p];
    if (part.item_bytes == 0) continue;
    const Chunks slices{part.items, std::max<Index>(slice_bytes / part.item_bytes, 1)};
    for (Index s = 0; s < slices.count(); ++s) {
      const Index begin = part.offset + slices[s].first * part.item_bytes;
      const Index end = begin + slices[s].count * part.item_bytes;
      if (loads.empty() || end - loads.back().offset > load_bytes) loads.push_back({begin});
      Load& load = loads.back();
      load.slices.push_back({p, slices[s], begin});
      load.bytes = end - load.offset;
    }
  }
  return loads;
}

}  // namespace

Index Packing::add(Index items, Index item_bytes, Index alignment) {
  const Index offset = round_up(bytes_, alignment);
  parts_.push_back({offset, items, item_bytes});
  bytes_ = offset + items * item_bytes;
  return offset;
}

PinnedRing::PinnedRing(Index slot_bytes, cudaStream_t stream)
    : slot_bytes_(round_up(slot_bytes, Packing::widest_alignment)),
      stream_(stream),
      memory_(allocate_pinned(slot_bytes_ * tuning::ring_slots)) {
  for (OwnedEvent& event : copied_) event = create_event();
}

void PinnedRing::upload(const Packing& packing, std::byte* device, const Mover& pack) {
  make_room(packing);
  const double start = seconds_now();
  for (const Load& load : cut_into_loads(packing, slot_bytes_)) {
    const std::size_t turn = next_upload_++;
    wait(turn);
    load.move(pack, slot(turn));
    copy(turn, device + load.offset, load.in(slot(turn)), load.bytes, cudaMemcpyHostToDevice);
    copies_.bytes_to_device += load.bytes;
  }
  copies_.seconds += seconds_now() - start;
}

void PinnedRing::download(const Packing& packing, const std::byte* device, const Mover& unpack) {
  make_room(packing);
  const std::vector<Load> loads = cut_into_loads(packing, slot_bytes_);
  std::size_t queued = 0;
  for (std::size_t turn = 0; turn < loads.size(); ++turn) {
    for (; queued < std::min(loads.size(), turn + tuning::ring_slots); ++queued) {
      const Load& load = loads[queued];
      copy(queued, load.in(slot(queued)), device + load.offset, load.bytes, cudaMemcpyDeviceToHost);
    }
    // The wait for the first load is mostly for the kernels before it.
    if (turn == 0) wait(turn);
    const double start = seconds_now();
    if (turn > 0) wait(turn);
    loads[turn].move(unpack, slot(turn));
    copies_.bytes_to_host += loads[turn].bytes;
    copies_.seconds += seconds_now() - start;
  }
}

void PinnedRing::make_room(const Packing& packing) {
  Index needed = 0;
  for (const Packing::Part& part : packing.parts()) needed = std::max(needed, part.item_bytes);
  needed = round_up(needed, Packing::widest_alignment) + Packing::widest_alignment;
  if (needed <= slot_bytes_) return;
  check(cudaStreamSynchronize(stream_), "waiting for the device");
  memory_ = allocate_pinned(needed * tuning::ring_slots);
  slot_bytes_ = needed;
}

std::byte* PinnedRing::slot(std::size_t turn) const {
  return memory_.get() + turn % tuning::ring_slots * slot_bytes_;
}

void PinnedRing::copy(std::size_t turn, void* to, const void* from, Index bytes,
                      cudaMemcpyKind kind) {
  check(cudaMemcpyAsync(to, from, bytes, kind, stream_), "copying");
  check(cudaEventRecord(copied_[turn % tuning::ring_slots].get(), stream_), "marking a copy");
}

void PinnedRing::wait(std::size_t turn) const {
  throw_if_cancelled();
  check(cudaEventSynchronize(copied_[turn % tuning::ring_slots].get()), "waiting for the device");
}

}  // namespace eigenwatch::cuda
