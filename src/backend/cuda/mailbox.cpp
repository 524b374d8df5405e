#include "backend/cuda/mailbox.hpp"

#include <algorithm>

#include "backend/cuda/check.hpp"
#include "cuda/tuning.hpp"

namespace eigenwatch::cuda {

void Mailbox::open(Index bytes) {
  // Pinning is slow, so the memory only ever grows, and by much.
  if (bytes > capacity_) {
    const Index capacity = std::max(2 * bytes, tuning::least_buffer_bytes);
    for (OwnedEvent& event : arrived_) event = create_event();
    memory_ = allocate_pinned(slots * capacity);
    capacity_ = capacity;
  }
  bytes_ = bytes;
  posted_ = 0;
}

void Mailbox::post(const void* device) {
  check(cudaMemcpyAsync(slot(posted_), device, bytes_, cudaMemcpyDeviceToHost, stream_), "copying");
  check(cudaEventRecord(arrived_[posted_ % slots].get(), stream_), "marking a copy");
  ++posted_;
}

const std::byte* Mailbox::read(bool late) const {
  const Index report = std::max<Index>(posted_ - (late ? 2 : 1), 0);
  check(cudaEventSynchronize(arrived_[report % slots].get()), "waiting for the device");
  return slot(report);
}

}  // namespace eigenwatch::cuda
