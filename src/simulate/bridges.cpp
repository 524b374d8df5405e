#include "simulate/bridges.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>

#include "core/parallel.hpp"
#include "simulate/dice.hpp"

namespace eigenwatch::simulate {
namespace {

constexpr Index bridge_count = 12;
constexpr Index damaged_count = 4;
constexpr Index gauge_count = 12;
constexpr double gauge_noise = 0.6;  // Microstrain.

/// What acts on the whole bridge in one hour.
struct Actions {
  double temperature;  // Degrees Celsius.
  double sunshine;     // How much warmer the deck is than the girders.
  double traffic;      // 1 in a usual rush hour.
};

class Site {
 public:
  explicit Site(Dice& dice) : dice_(dice), climate_(dice.between(6, 14)) {}

  Actions at(Index hour) {
    const Index day = hour / rows_per_day;
    const double season = -std::cos(turn * static_cast<double>(day - 15) / 365);
    const double daylight = -std::cos(turn * static_cast<double>(hour - 2) / rows_per_day);
    const double workday = day % 7 < 5 ? 1 : 0.6;
    weather_ = 0.98 * weather_ + 0.5 * dice_.normal();
    return {climate_ + 10 * season + 4 * daylight + weather_,
            std::max(daylight, 0.0) * dice_.between(2, 6),
            workday * (0.6 + 0.4 * daylight) * dice_.between(0.6, 1.4)};
  }

 private:
  Dice& dice_;
  double climate_;
  double weather_ = 0;
};

/// Microstrain per unit of each action.
struct Gauge {
  double own_weight;
  double traffic;
  double temperature;
  double sunshine;

  /// A softer girder strains more under load, but expands with heat as before.
  double strain(const Actions& actions, double stiffness) const {
    return (own_weight + traffic * actions.traffic) / stiffness +
           temperature * actions.temperature + sunshine * actions.sunshine;
  }
};

Bridge simulate_bridge(Index number, bool damaged, Dice dice) {
  Bridge bridge{fmt::format("bridge-{:02}", number),
                Matrix::uninitialised(Precision::float64, healthy_days * rows_per_day, gauge_count),
                Matrix::uninitialised(Precision::float64, recent_days * rows_per_day, gauge_count)};
  if (damaged) {
    bridge.damage = {10 + dice.below(70), dice.below(gauge_count), dice.between(0.01, 0.02)};
  }
  std::array<Gauge, gauge_count> gauges{};
  for (Gauge& gauge : gauges) {
    gauge = {dice.between(280, 400), dice.between(40, 90), dice.between(4, 9), dice.between(-3, 3)};
  }

  Site site(dice);
  Index hour = 0;
  for (Matrix* const record : {&bridge.healthy, &bridge.recent}) {
    auto* reading = static_cast<double*>(record->values.data());
    for (Index row = 0; row < record->rows; ++row, ++hour) {
      const Actions actions = site.at(hour);
      const bool cracked = damaged && hour / rows_per_day >= healthy_days + bridge.damage->day;
      for (Index g = 0; g < gauge_count; ++g) {
        const double lost =
            cracked && g == bridge.damage->gauge ? bridge.damage->stiffness_lost : 0;
        const double strain = gauges[g].strain(actions, 1 - lost) + gauge_noise * dice.normal();
        *reading++ = std::round(strain * 100) / 100;  // As a logger would store it.
      }
    }
  }
  return bridge;
}

}  // namespace

std::vector<std::string> gauge_names() {
  std::vector<std::string> names;
  for (Index g = 1; g <= gauge_count; ++g) names.push_back(fmt::format("strain_{}", g));
  return names;
}

std::string time_of(Index hour) {
  using namespace std::chrono;
  const year_month_day date = sys_days(year(2025) / January / 1) + days(hour / rows_per_day);
  return fmt::format("{}-{:02}-{:02} {:02}:00", int(date.year()), unsigned(date.month()),
                     unsigned(date.day()), hour % rows_per_day);
}

std::vector<Bridge> simulate_bridges(std::uint64_t seed) {
  Dice dice(seed);
  std::array<bool, bridge_count> damaged{};
  while (std::count(damaged.begin(), damaged.end(), true) < damaged_count) {
    damaged[dice.below(bridge_count)] = true;
  }
  const Index first_seed = dice.below(Index{1} << 52);
  std::vector<Bridge> fleet(bridge_count);
  parallel_for(bridge_count, [&](Index b) {
    fleet[b] = simulate_bridge(b + 1, damaged[b], Dice(first_seed + b));
  });
  return fleet;
}

}  // namespace eigenwatch::simulate
