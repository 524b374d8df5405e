// The simulators' random numbers.
#pragma once

#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "eigenwatch/array.hpp"

namespace eigenwatch::simulate {

inline constexpr double turn = 2 * std::numbers::pi;

struct Dice : Random {
  using Random::Random;

  double between(double low, double high) { return low + (high - low) * uniform(); }
  Index below(Index end) { return static_cast<Index>(uniform() * static_cast<double>(end)); }
};

}  // namespace eigenwatch::simulate
