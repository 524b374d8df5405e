// What Moments would hold on their diagonal, for streams that are too wide for the rest.
#pragma once

#include <cmath>

#include "core/moments.hpp"

namespace eigenwatch {

/// Each channel alone, in float64, over the rows without gaps.
struct Marginals {
  Index count = 0;
  std::vector<double> mean;
  std::vector<double> scatter;  ///< The sum of (x - mean)^2: exactly 0 for a constant channel.
  std::vector<double> least;    ///< Infinite where there are no rows.

  Marginals() = default;
  explicit Marginals(Index channels)
      : mean(channels), scatter(channels), least(channels, HUGE_VAL) {}

  void merge(const Marginals& other);
};

/// Without the least values.
Marginals marginals_of(const Moments& moments);

}  // namespace eigenwatch
