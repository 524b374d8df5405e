#include "simulate/engines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "simulate/dice.hpp"

namespace eigenwatch::simulate {
namespace {

constexpr Index engine_count = 6;
constexpr Index scuffed_count = 2;
constexpr double degrees_per_bin = 720.0 / angle_bins;
constexpr double background = 0.2;  // Volts, like every level here.
constexpr double quiet_noise = 0.02;
constexpr double scuffing_level = 0.08;

/// A knock that rings down.
struct Burst {
  double angle;
  double decay;  // Degrees.
  double level;

  double at(Index bin) const {
    const double since = (static_cast<double>(bin) * degrees_per_bin - angle) / decay;
    return since > 0 ? level * since * std::exp(1 - since) : 0;
  }
};

/// The inlet valve closes, fuel is injected and burns, and the exhaust valve opens.
constexpr std::array<Burst, 3> bursts{{{215, 5, 2}, {355, 14, 6}, {500, 8, 3}}};

/// Each burst has its own strength in each cycle, and the noise grows with the level.
Matrix run_cycles(Dice& dice, double timing, Index cycles, std::optional<Scuffing> scuffing) {
  std::array<std::vector<double>, bursts.size()> shapes;
  std::vector<double> noise(angle_bins, quiet_noise);
  for (std::size_t b = 0; b < bursts.size(); ++b) {
    const Burst burst{bursts[b].angle + timing, bursts[b].decay, bursts[b].level};
    for (Index bin = 0; bin < angle_bins; ++bin)
      noise[bin] += 0.08 * shapes[b].emplace_back(burst.at(bin));
  }
  Matrix rows = Matrix::uninitialised(Precision::float32, cycles, angle_bins);
  auto* value = static_cast<float*>(rows.values.data());
  for (Index cycle = 0; cycle < cycles; ++cycle) {
    std::array<double, bursts.size()> strengths{};
    for (double& strength : strengths) strength = dice.between(0.5, 1.5);
    for (Index bin = 0; bin < angle_bins; ++bin) {
      double level = background + noise[bin] * dice.normal();
      for (std::size_t b = 0; b < bursts.size(); ++b) level += strengths[b] * shapes[b][bin];
      if (scuffing && cycle >= scuffing->cycle) {
        level +=
            scuffing_level * std::exp(-std::pow(static_cast<double>(bin - scuffing->bin) / 5, 2));
      }
      *value++ = static_cast<float>(std::max(level, 0.0));
    }
  }
  return rows;
}

}  // namespace

std::vector<std::string> angle_names() {
  std::vector<std::string> names(angle_bins);
  for (Index bin = 0; bin < angle_bins; ++bin)
    names[bin] = fmt::format("{}deg", static_cast<double>(bin) * degrees_per_bin);
  return names;
}

std::vector<Motor> simulate_engines(std::uint64_t seed) {
  std::vector<Motor> fleet(engine_count);
  Dice fate(seed);
  for (Index scuffed = 0; scuffed < scuffed_count;) {
    std::optional<Scuffing>& scuffing = fleet[fate.below(engine_count)].scuffing;
    scuffed += !scuffing;
    // On the intake stroke, where the piston is fast and nothing else is heard.
    scuffing = {recent_cycles / 4 + fate.below(recent_cycles / 2), 25 + fate.below(50)};
  }
  parallel_for(engine_count, [&](Index e) {
    Dice dice(~seed * engine_count + e);
    const double timing = dice.between(-4, 4);
    fleet[e].name = fmt::format("engine-{}", e + 1);
    fleet[e].healthy = run_cycles(dice, timing, healthy_cycles, std::nullopt);
    fleet[e].recent = run_cycles(dice, timing, recent_cycles, fleet[e].scuffing);
  });
  return fleet;
}

}  // namespace eigenwatch::simulate
