// A unit normal of mean xi, cut to its positive part: the posterior of one exponential source.
#pragma once

#include <cmath>

#include "common/host_device.hpp"

namespace eigenwatch {

template <class T>
class PositiveNormal {
 public:
  EW_HOST_DEVICE explicit PositiveNormal(T xi) : xi_(xi) {
    if (in_tail()) {
      // The plain formulas cancel here, and Laplace's continued fraction does not.
      T fraction = 0;
      for (int j = is_float ? 24 : 40; j >= 2; --j) fraction = static_cast<T>(j) / (fraction - xi);
      mean_ = 1 / (fraction - xi);
      variance_ = mean_ * (fraction - mean_);
      return;
    }
    if (xi < untouched) {
      mass_ = std::erfc(-xi * T(0.70710678118654752)) / 2;
      hazard_ = std::exp(-xi * xi / 2 - half_log_two_pi) / mass_;
    }
    mean_ = xi + hazard_;
    variance_ = 1 - hazard_ * mean_;
  }

  EW_HOST_DEVICE T mean() const { return mean_; }
  EW_HOST_DEVICE T variance() const { return variance_; }
  /// The log of the integral of exp(xi s - s^2 / 2) over the positive s.
  EW_HOST_DEVICE T log_normaliser() const {
    return in_tail() ? -std::log(mean_ - xi_) : xi_ * xi_ / 2 + half_log_two_pi + std::log(mass_);
  }
  EW_HOST_DEVICE T entropy() const {
    if (in_tail()) return log_normaliser() + (1 - xi_ * mean_) / 2;
    return half_log_two_pi + std::log(mass_) + (1 - xi_ * hazard_) / 2;
  }

 private:
  static constexpr bool is_float = sizeof(T) == sizeof(float);
  static constexpr T half_log_two_pi = T(0.91893853320467274);
  static constexpr T untouched = 8;  // Beyond this, the cut takes less than 1e-15 of the mass.

  EW_HOST_DEVICE bool in_tail() const { return xi_ < (is_float ? -2 : -4); }

  T xi_;
  T mass_ = 1;
  T hazard_ = 0;
  T mean_ = 0;
  T variance_ = 0;
};

}  // namespace eigenwatch
