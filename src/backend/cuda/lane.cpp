#include "backend/cuda/lane.hpp"

#include <algorithm>

#include "backend/cuda/check.hpp"

namespace eigenwatch::cuda {

Budget Budget::of_one_lane(Index free_on_device, Index allowed) {
  // The application, cuBLAS and the kernels' code need the rest.
  const Index usable = free_on_device / 4 * 3 / tuning::lanes;
  const Index share = allowed > 0 ? std::min(allowed / tuning::lanes, usable) : usable;
  // Beside its page, a step holds up to three intermediate results at once.
  const auto eighth = [](Index bytes, Index most) {
    return std::clamp(bytes / 8, tuning::least_buffer_bytes, most);
  };
  return {.resident = share / 2,
          .page = eighth(share, tuning::batch_bytes),
          .scratch = eighth(share, tuning::scratch_bytes),
          .workspace = eighth(usable, tuning::scratch_bytes)};
}

Lane::Lane(const LaneSettings& settings)
    : settings_(settings),
      stream_(create_stream()),
      arena_(stream()),
      ring_(std::min(settings.budget.page, tuning::ring_slot_bytes), stream()),
      mailbox_(stream()),
      blas_(stream()),
      eigensolver_(stream(), settings.budget.workspace) {}

std::byte* Lane::upload(const Packing& packing, const Mover& pack) {
  std::byte* device = arena_.allocate(packing.bytes());
  ring_.upload(packing, device, pack);
  return device;
}

void Lane::synchronize() const { check(cudaStreamSynchronize(stream()), "waiting for the device"); }

void Lane::drain() const noexcept {
  if (cudaStreamSynchronize(stream()) != cudaSuccess) cudaGetLastError();
}

}  // namespace eigenwatch::cuda
