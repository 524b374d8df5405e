// Thrust's execution policy. It is apart from portable.cuh because Thrust is slow to compile.
#pragma once

#include <thrust/execution_policy.h>

#include "cuda/portable.cuh"

#ifdef EIGENWATCH_EMULATOR
#include "emulator/thrust_policy.hpp"
#endif

namespace eigenwatch::cuda {

/// Runs an algorithm on `stream`, without waiting for it unless it returns a value. `allocator`
/// hands out temporary device memory: it has `value_type = char`, `char* allocate(size)` and
/// `deallocate(char*, size)`. Make the policy in the call that uses it. Failures throw
/// thrust::system_error.
template <class Allocator>
auto thrust_policy(Allocator& allocator, cudaStream_t stream) {
#ifdef EIGENWATCH_EMULATOR
  return emulator::ThrustPolicy<Allocator>(allocator, stream);
#else
  return thrust::cuda::par_nosync(allocator).on(stream);
#endif
}

}  // namespace eigenwatch::cuda
