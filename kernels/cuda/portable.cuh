// What kernels need beyond plain CUDA spelling, so that the same .cu files build with nvcc and,
// for the tests, with a host compiler against the emulator.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#ifdef EIGENWATCH_EMULATOR
#include "emulator/device_code.hpp"
#else
#include <cuda_pipeline_primitives.h>
#endif

namespace eigenwatch::cuda {

/// The block's shared memory, aligned to 16 bytes. Kernels declare no `__shared__` array of their
/// own: the emulator could neither poison nor guard it.
template <class T>
__device__ T* dynamic_shared();

// Tensor-core products C += A B, which all 32 lanes of a warp must reach together. Each lane holds
// the entries shown, where g = lane / 4 and t = lane % 4. They need sm_80 or later.

/// a = A[g][t], b = B[t][g], c[i] = C[g][2t + i].
__device__ inline void mma_f64_m8n8k4(double (&c)[2], double a, double b);

/// a[i] = A[g + 8i][t], b = B[t][g], c[i] = C[g + 8(i / 2)][2t + i % 2].
__device__ inline void mma_f64_m16n8k4(double (&c)[4], const double (&a)[2], double b);

/// a[i] = A[g + 8(i % 2)][t + 4(i / 2)], b[i] = B[t + 4i][g], c as above. The hardware truncates
/// its operands, which biases a sum: round them with to_tf32() first.
__device__ inline void mma_tf32_m16n8k8(float (&c)[4], const float (&a)[4], const float (&b)[2]);

/// The nearest value with 10 bits of mantissa; ties go away from zero.
__device__ inline float to_tf32(float value);

// One instruction each, within 2 ulp. Unlike __expf and __fdividef they flush subnormal numbers,
// which saves three more.
__device__ inline float fast_exp2(float x);
__device__ inline float fast_reciprocal(float x);

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

/// Lets `kernel` use more shared memory than the default. It asks for all that the device has: the
/// limit belongs to the kernel, so an exact one could undercut another thread's launch.
inline cudaError_t allow_all_shared_memory(const void* kernel) {
  int device = 0;
  int bytes = 0;
  if (const auto error = cudaGetDevice(&device)) return error;
  if (const auto error =
          cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device)) {
    return error;
  }
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

/// Queues `kernel(arguments...)` and returns the error of the launch itself.
template <class... Parameters, class... Arguments>
[[nodiscard]] cudaError_t launch(void (*kernel)(Parameters...), const LaunchShape& shape,
                                 const Arguments&... arguments) {
  constexpr std::size_t default_shared_limit = 48 * 1024;
  if (shape.shared_bytes > default_shared_limit) {
    if (const auto error = allow_all_shared_memory(reinterpret_cast<const void*>(kernel))) {
      return error;
    }
  }
  const cudaLaunchConfig_t config{shape.grid, shape.block, shape.shared_bytes, shape.stream};
#ifdef EIGENWATCH_EMULATOR
  return emulator::launch(config, kernel, arguments...);
#else
  return cudaLaunchKernelEx(&config, kernel, arguments...);
#endif
}

#ifdef EIGENWATCH_EMULATOR

template <class T>
T* dynamic_shared() {
  return static_cast<T*>(emulator::shared_memory());
}

inline void mma_f64_m8n8k4(double (&c)[2], double a, double b) { emulator::mma_m8n8k4(c, a, b); }

inline void mma_f64_m16n8k4(double (&c)[4], const double (&a)[2], double b) {
  emulator::mma_m16n8k4(c, a, b);
}

inline void mma_tf32_m16n8k8(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
  emulator::mma_m16n8k8(c, a, b);
}

inline float to_tf32(float value) { return emulator::round_to_tf32(value); }
inline float fast_exp2(float x) { return exp2f(x); }
inline float fast_reciprocal(float x) { return 1 / x; }

#else

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

__device__ inline void mma_f64_m8n8k4(double (&c)[2], double a, double b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a), "d"(b));
}

__device__ inline void mma_f64_m16n8k4(double (&c)[4], const double (&a)[2], double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(b));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    double pair[2] = {c[2 * half], c[2 * half + 1]};
    mma_f64_m8n8k4(pair, a[half], b);
    c[2 * half] = pair[0];
    c[2 * half + 1] = pair[1];
  }
#endif
}

__device__ inline void mma_tf32_m16n8k8(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
        "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

__device__ inline float to_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

__device__ inline float fast_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

__device__ inline float fast_reciprocal(float x) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  return reciprocal;
}

#endif

}  // namespace eigenwatch::cuda
