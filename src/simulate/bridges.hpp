// A fleet of bridges whose strain gauges follow the weather and the traffic, read once an hour.
// Some lose a little stiffness near one gauge.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch::simulate {

inline constexpr Index rows_per_day = 24;
inline constexpr Index healthy_days = 365;
inline constexpr Index recent_days = 90;

struct Damage {
  Index day = 0;  ///< Among the recent days, from 0.
  Index gauge = 0;
  double stiffness_lost = 0;  ///< A share.
};

struct Bridge {
  std::string name;
  Matrix healthy;  ///< In microstrain, like the next.
  Matrix recent;
  std::optional<Damage> damage;
};

std::vector<std::string> gauge_names();

/// "2025-01-01 00:00" for hour 0, the first healthy one. The recent hours follow the healthy ones.
std::string time_of(Index hour);

std::vector<Bridge> simulate_bridges(std::uint64_t seed);

}  // namespace eigenwatch::simulate
