// A fleet of engines, each with one acoustic-emission sensor. A row is the energy that it hears at
// each crank angle of one cycle. Some engines begin to scuff where the cycle is otherwise quiet.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch::simulate {

inline constexpr Index angle_bins = 360;  ///< Two degrees each, over the four strokes.
inline constexpr Index healthy_cycles = 600;
inline constexpr Index recent_cycles = 300;

struct Scuffing {
  Index cycle = 0;  ///< Among the recent cycles, from 0.
  Index bin = 0;    ///< Where it is loudest; it spreads over a few bins on either side.
};

struct Motor {
  std::string name;
  Matrix healthy;
  Matrix recent;
  std::optional<Scuffing> scuffing;
};

/// "0deg", "2deg", and so on.
std::vector<std::string> angle_names();

std::vector<Motor> simulate_engines(std::uint64_t seed);

}  // namespace eigenwatch::simulate
