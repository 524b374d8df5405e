// CUDA's built-in names, for kernels that a host compiler builds. The toolkit's own headers supply
// the vector types and make __global__ and __device__ vanish.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#include <bit>
#include <type_traits>

#include "emulator/block.hpp"
#include "emulator/launch.hpp"
#include "emulator/pipeline.hpp"
#include "emulator/warp.hpp"

#define __launch_bounds__(...)

// The last parameter of each of these records the caller's line, to catch divergence.
using EmulatorSite = eigenwatch::emulator::Site;

inline int __syncthreads_count(int vote, EmulatorSite site = EmulatorSite()) {
  return eigenwatch::emulator::wait_for_block(vote != 0, site);
}

inline int __syncthreads_or(int vote, EmulatorSite site = EmulatorSite()) {
  return __syncthreads_count(vote, site) > 0;
}

inline void __syncthreads(EmulatorSite site = EmulatorSite()) { __syncthreads_count(0, site); }

inline unsigned __ballot_sync(unsigned mask, int vote, EmulatorSite site = EmulatorSite()) {
  return eigenwatch::emulator::ballot(mask, vote != 0, site);
}

inline int __any_sync(unsigned mask, int vote, EmulatorSite site = EmulatorSite()) {
  return __ballot_sync(mask, vote, site) != 0;
}

inline int __all_sync(unsigned mask, int vote, EmulatorSite site = EmulatorSite()) {
  return __ballot_sync(mask, vote == 0, site) == 0;
}

inline void __syncwarp(unsigned mask = ~0U, EmulatorSite site = EmulatorSite()) {
  __ballot_sync(mask, 0, site);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize,
              EmulatorSite site = EmulatorSite()) {
  const int group_start = eigenwatch::emulator::lane_index() & -width;
  return eigenwatch::emulator::shuffle(mask, value, group_start + (source & (width - 1)), site);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize,
                  EmulatorSite site = EmulatorSite()) {
  const int lane = eigenwatch::emulator::lane_index();
  const bool in_later_group = (lane ^ flip) > (lane | (width - 1));
  return eigenwatch::emulator::shuffle(mask, value, in_later_group ? lane : lane ^ flip, site);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                   EmulatorSite site = EmulatorSite()) {
  const int lane = eigenwatch::emulator::lane_index();
  const int step = static_cast<int>(delta);
  return eigenwatch::emulator::shuffle(mask, value,
                                       lane % width + step < width ? lane + step : lane, site);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                 EmulatorSite site = EmulatorSite()) {
  const int lane = eigenwatch::emulator::lane_index();
  const int step = static_cast<int>(delta);
  return eigenwatch::emulator::shuffle(mask, value, lane % width >= step ? lane - step : lane,
                                       site);
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

inline void __pipeline_memcpy_async(void* shared, const void* global, std::size_t bytes) {
  eigenwatch::emulator::queue_copy(shared, global, bytes);
}
inline void __pipeline_commit() { eigenwatch::emulator::commit_copies(); }
inline void __pipeline_wait_prior(std::size_t pending) {
  eigenwatch::emulator::wait_for_copies(pending);
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

// Unlike std::min and std::max, CUDA's take mixed types and pass over a NaN.
template <class A, class B, class Common = std::common_type_t<A, B>>
  requires std::is_arithmetic_v<Common>
Common min(A a, B b) {
  if constexpr (std::is_floating_point_v<Common>) return fmin(Common(a), Common(b));
  return Common(b) < Common(a) ? b : a;
}

template <class A, class B, class Common = std::common_type_t<A, B>>
  requires std::is_arithmetic_v<Common>
Common max(A a, B b) {
  if constexpr (std::is_floating_point_v<Common>) return fmax(Common(a), Common(b));
  return Common(a) < Common(b) ? b : a;
}
