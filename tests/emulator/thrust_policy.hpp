// Thrust's sequential CPP system in the place of its CUDA one.
#pragma once

#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system_error.h>

#include <map>
#include <utility>

#include "emulator/machine.hpp"
#include "emulator/memory.hpp"
#include "emulator/queue.hpp"

namespace eigenwatch::emulator {

/// The sequential sort asks for memory at every merge, where the CUDA one asks once.
template <class Allocator>
class Recycler {
 public:
  explicit Recycler(Allocator& source) : source_(source) {}

  using value_type = char;
  char* allocate(std::size_t bytes) {
    const auto found = freed_.find(bytes);
    return found == freed_.end() ? source_.allocate(bytes) : freed_.extract(found).mapped();
  }
  void deallocate(char* pointer, std::size_t bytes) { freed_.emplace(bytes, pointer); }

 private:
  Allocator& source_;
  std::multimap<std::size_t, char*> freed_;
};

template <class Allocator>
using HostPolicy = decltype(thrust::cpp::par(std::declval<Recycler<Allocator>>()));

/// The algorithm runs at once on the calling thread. So the policy first runs the stream's earlier
/// work, then keeps the device's memory open until the end of the statement that made it.
template <class Allocator>
class ThrustPolicy : public HostPolicy<Allocator> {
 public:
  ThrustPolicy(Allocator& allocator, cudaStream_t stream)
      : HostPolicy<Allocator>(Recycler(allocator)) {
    const cudaError_t error = runtime_call([&] {
      Queue& queue = queue_of(stream);
      if (queue.device() != current_device()) return cudaErrorInvalidResourceHandle;
      queue.finish();
      return cudaSuccess;
    });
    if (error != cudaSuccess) throw thrust::system_error(error, thrust::generic_category());
  }

 private:
  std::unique_lock<std::recursive_mutex> lock_ = lock_machine();
  DeviceAccess access_{current_device()};
};

}  // namespace eigenwatch::emulator
