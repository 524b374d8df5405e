// The contrasts, as IcaSums defines them.
#pragma once

#include <cmath>
#include <numbers>

#include "cuda/contrast.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {

/// exp(rate * x)
__device__ inline float exponential(double rate, float x) {
  return fast_exp2(static_cast<float>(rate * std::numbers::log2e) * x);
}
__device__ inline double exponential(double rate, double x) { return exp(rate * x); }

/// For x from 1 to 2. A full division would spend time and registers on other ranges.
__device__ inline float reciprocal(float x) { return fast_reciprocal(x); }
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
    y = std::copysign(2 * reciprocal(1 + exponential(-2, std::abs(y))) - 1, y);
    return y * y;
  }
  if (contrast == Contrast::exp) {
    const T bell = exponential(-0.5, square);
    y *= bell;
    return 1 + (square - 1) * bell;
  }
  y *= square;
  return -3 * square;
}

}  // namespace eigenwatch::cuda
