// Reading a view with any strides, in wide loads where its alignment allows them.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuda/portable.cuh"
#include "cuda/tuning.hpp"
#include "eigenwatch/view.hpp"

namespace eigenwatch::cuda {

inline constexpr unsigned whole_warp = 0xffffffff;

/// Neighbouring values that move in one instruction.
template <class T, int Length>
struct alignas(sizeof(T) * Length) Run {
  T values[Length];

  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

template <class T>
class RowReader {
 public:
  /// Rows are counted from `first_row`.
  __device__ explicit RowReader(const View& view, Index first_row = 0)
      : data_(static_cast<const T*>(view.data) + first_row * view.row_stride),
        row_stride_(view.row_stride),
        channel_stride_(view.channel_stride),
        channels_(static_cast<int>(view.channels)) {}

  __device__ int channels() const { return channels_; }
  __device__ bool column_major() const { return row_stride_ == 1 && channel_stride_ != 1; }

  __device__ const T* address(Index row, int channel) const {
    return data_ + row * row_stride_ + channel * channel_stride_;
  }
  __device__ T operator()(Index row, int channel) const { return __ldg(address(row, channel)); }

  /// Whether every row is a whole number of aligned runs.
  template <int Length>
  __device__ bool holds_runs() const {
    return channel_stride_ == 1 && channels_ % Length == 0 && row_stride_ % Length == 0 &&
           reinterpret_cast<std::uintptr_t>(data_) % sizeof(Run<T, Length>) == 0;
  }

  /// Channels past the last read as zero. `Aligned` needs holds_runs().
  template <int Length, bool Aligned>
  __device__ Run<T, Length> run(int row, int channel) const {
    Run<T, Length> run{};
    if constexpr (Aligned) {
      using Vector = std::conditional_t<std::is_same_v<T, double>, double2,
                                        std::conditional_t<Length == 4, float4, float2>>;
      static_assert(sizeof(Vector) == sizeof run);
      if (channel < channels_) {
        const Vector loaded =
            __ldg(reinterpret_cast<const Vector*>(data_ + row * row_stride_ + channel));
        memcpy(&run, &loaded, sizeof run);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        if (channel + i < channels_) run[i] = (*this)(row, channel + i);
      }
    }
    return run;
  }

 private:
  const T* data_;
  Index row_stride_;
  Index channel_stride_;
  int channels_;
};

/// The sum over each aligned group of `Lanes` lanes, in all of them.
template <int Lanes = warp_size, class T>
__device__ T sum_across_lanes(T value) {
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

}  // namespace eigenwatch::cuda
