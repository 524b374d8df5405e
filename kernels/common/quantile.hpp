// Quantiles interpolate linearly between order statistics, as NumPy's do by default.
#pragma once

#include <cstdint>

#include "common/host_device.hpp"

namespace eigenwatch {

struct QuantilePosition {
  std::int64_t below;  ///< Ranks in ascending order, from 0.
  std::int64_t above;
  double fraction;

  EW_HOST_DEVICE double between(double low, double high) const {
    return low + fraction * (high - low);
  }
};

/// `count` is at least 1.
EW_HOST_DEVICE QuantilePosition quantile_position(std::int64_t count, double probability) {
  const double position = probability * static_cast<double>(count - 1);
  const auto below = static_cast<std::int64_t>(position);
  return {below, below + 1 < count ? below + 1 : below, position - static_cast<double>(below)};
}

}  // namespace eigenwatch
