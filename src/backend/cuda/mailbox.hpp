// Small reports from the device, which the host may read late so that the device never runs dry.
#pragma once

#include <array>

#include "backend/cuda/resources.hpp"

namespace eigenwatch::cuda {

class Mailbox {
 public:
  explicit Mailbox(cudaStream_t stream) : stream_(stream) {}

  /// Starts a series of reports of this size. The stream must be idle.
  void open(Index bytes);
  /// Queues a copy of `device`.
  void post(const void* device);
  /// Waits for the last report, or with `late` for the one before it, where there is one.
  const std::byte* read(bool late) const;

 private:
  static constexpr Index slots = 2;

  std::byte* slot(Index report) const { return memory_.get() + report % slots * bytes_; }

  cudaStream_t stream_;
  PinnedMemory memory_;
  std::array<OwnedEvent, slots> arrived_;
  Index capacity_ = 0;
  Index bytes_ = 0;
  Index posted_ = 0;
};

}  // namespace eigenwatch::cuda
