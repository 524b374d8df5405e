// The contrasts, as IcaSums defines them.
#pragma once

#include <cmath>

#include "cuda/contrast.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {

__device__ inline float exponential(float x) { return __expf(x); }
__device__ inline double exponential(double x) { return exp(x); }

/// For x from 1 to 2. A full division would spend time and registers on other ranges.
__device__ inline float reciprocal(float x) { return __fdividef(1, x); }
__device__ inline double reciprocal(double x) {
  const double rough = reciprocal(static_cast<float>(x));
  const double error = 1 - x * rough;
  return rough + rough * (error + error * error);
}

/// Replaces y by g(y) and returns the bend, g'(0) - g'(y).
template <class T>
__device__ T apply_contrast(Contrast contrast, T& y) {
  const T square = y * y;
  if (contrast == Contrast::logcosh) {
    y = std::copysign(2 * reciprocal(1 + exponential(-2 * std::abs(y))) - 1, y);
    return y * y;
  }
  if (contrast == Contrast::exp) {
    const T bell = exponential(square * T{-0.5});
    y *= bell;
    return 1 + (square - 1) * bell;
  }
  y *= square;
  return -3 * square;
}

}  // namespace eigenwatch::cuda
