#include "cli/demo/scenario.hpp"

#include <fmt/format.h>

#include "simulate/bridges.hpp"
#include "simulate/engines.hpp"

namespace eigenwatch::cli {
namespace {

Timeline hours_from(Index first_hour) {
  return {.times = [first_hour](RowRange range) {
    std::vector<std::string> times;
    for (Index r = range.first; r < range.end(); ++r) {
      times.push_back(simulate::time_of(first_hour + r));
    }
    return times;
  }};
}

}  // namespace

Scenario bridge_scenario(std::uint64_t seed) {
  using namespace simulate;
  const std::vector<Bridge> fleet = simulate_bridges(seed);
  Scenario scenario{
      .asset_noun = "bridge",
      .channel_noun = "sensor",
      .introduction = fmt::format(
          "{} simulated bridges, each with {} strain gauges that follow temperature and traffic.\n"
          "Learnt from {} healthy days, then watched for {} more, hour by hour",
          fleet.size(), gauge_names().size(), healthy_days, recent_days),
      .channels = gauge_names(),
      .healthy_times = hours_from(0),
      .recent_times = hours_from(healthy_days * rows_per_day)};
  for (const Bridge& bridge : fleet) {
    scenario.assets.push_back({bridge.name, bridge.healthy, bridge.recent});
    if (!bridge.damage) continue;
    scenario.assets.back().damage = {
        bridge.damage->day * rows_per_day, bridge.damage->gauge,
        fmt::format("{:.1f}% less stiff", 100 * bridge.damage->stiffness_lost)};
  }
  return scenario;
}

Scenario engine_scenario(std::uint64_t seed) {
  using namespace simulate;
  const std::vector<Motor> fleet = simulate_engines(seed);
  Scenario scenario{
      .asset_noun = "engine",
      .channel_noun = "angle",
      .introduction = fmt::format(
          "{} simulated engines, each with one acoustic sensor that is read at {} crank angles.\n"
          "Learnt by mean-field ICA from {} healthy cycles, then watched for {} more",
          fleet.size(), angle_bins, healthy_cycles, recent_cycles),
      .channels = angle_names(),
      .channel_tolerance = 5,
      .options = {.method = Method::mfica},
      .stated_options = " --method mfica"};
  for (const Motor& motor : fleet) {
    scenario.assets.push_back({motor.name, motor.healthy, motor.recent});
    if (!motor.scuffing) continue;
    scenario.assets.back().damage = {motor.scuffing->cycle, motor.scuffing->bin, "scuffing"};
  }
  return scenario;
}

}  // namespace eigenwatch::cli
