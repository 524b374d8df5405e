#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>

#include "common/verdict.hpp"
#include "core/precision.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/portable_thrust.cuh"
#include "cuda/sort_key.hpp"

namespace eigenwatch::cuda {
namespace {

struct Allocator {
  using value_type = char;
  const TemporaryMemory& memory;

  char* allocate(std::size_t bytes) {
    return static_cast<char*>(memory(static_cast<Index>(bytes)));
  }
  void deallocate(char* /*pointer*/, std::size_t /*bytes*/) {}
};

struct IsUnexplainedAlarm {
  const std::uint8_t* alarm;
  const std::int32_t* top_channel;

  __device__ bool operator()(std::int32_t row) const {
    return alarm[row] && top_channel[row] == no_channel;
  }
};

template <class Algorithm>
cudaError_t error_of(Algorithm algorithm) {
  try {
    algorithm();
    return cudaSuccess;
  } catch (const thrust::system_error& error) {
    return static_cast<cudaError_t>(error.code().value());
  }
}

}  // namespace

cudaError_t sort_keys(void* keys, Index count, Precision precision, const TemporaryMemory& memory,
                      cudaStream_t stream) {
  Allocator allocator{memory};
  return with_type(precision, [&]<class T>(T) {
    auto* first = static_cast<SortKey<T>*>(keys);
    return error_of([&] { thrust::sort(thrust_policy(allocator, stream), first, first + count); });
  });
}

cudaError_t select_unexplained_alarms(const std::uint8_t* alarm, const std::int32_t* top_channel,
                                      std::int32_t rows, std::int32_t* selected,
                                      Index& selected_count, const TemporaryMemory& memory,
                                      cudaStream_t stream) {
  Allocator allocator{memory};
  const thrust::counting_iterator<std::int32_t> first(0);
  return error_of([&] {
    selected_count = thrust::copy_if(thrust_policy(allocator, stream), first, first + rows,
                                     selected, IsUnexplainedAlarm{alarm, top_channel}) -
                     selected;
  });
}

}  // namespace eigenwatch::cuda
