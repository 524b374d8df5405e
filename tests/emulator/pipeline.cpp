#include "emulator/pipeline.hpp"

#include <cstdint>
#include <cstring>
#include <vector>

#include "emulator/block.hpp"
#include "emulator/fault.hpp"

namespace eigenwatch::emulator {
namespace {

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t batch;
};

struct Pipeline {
  std::vector<Copy> copies;
  std::size_t committed = 0;
};

/// The running thread's.
Pipeline& pipeline() {
  static std::array<Pipeline, 1024> of_threads;
  return of_threads[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

}  // namespace

void queue_copy(void* shared, const void* global, std::size_t bytes) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(shared) | reinterpret_cast<std::uintptr_t>(global);
  if (addresses % bytes != 0) fault("an asynchronous copy of %zu bytes is misaligned", bytes);
  std::memset(shared, 0xff, bytes);
  pipeline().copies.push_back({shared, global, bytes, pipeline().committed});
}

void commit_copies() { ++pipeline().committed; }

void wait_for_copies(std::size_t pending) {
  auto& [copies, committed] = pipeline();
  auto copy = copies.begin();
  for (; copy != copies.end() && copy->batch + pending < committed; ++copy) {
    std::memcpy(copy->to, copy->from, copy->bytes);
  }
  copies.erase(copies.begin(), copy);
}

}  // namespace eigenwatch::emulator
