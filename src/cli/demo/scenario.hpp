// A simulated fleet, with the truth about it and the words for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/options.hpp"
#include "eigenwatch/timeline.hpp"

namespace eigenwatch::cli {

struct Scenario {
  struct Truth {
    Index row = 0;  ///< Among the recent ones.
    Index channel = 0;
    std::string remark;
  };
  struct Asset {
    std::string name;
    Matrix healthy;
    Matrix recent;
    std::optional<Truth> damage;
  };

  std::string asset_noun;    ///< "bridge"
  std::string channel_noun;  ///< "sensor"
  std::string introduction;
  std::vector<std::string> channels;
  Index channel_tolerance = 0;  ///< How far from the truth a finding may lie.
  FitOptions options = {};
  std::string stated_options = {};  ///< The same, for the command line.
  Timeline healthy_times = {};
  Timeline recent_times = {};
  std::vector<Asset> assets = {};
};

Scenario bridge_scenario(std::uint64_t seed);
Scenario engine_scenario(std::uint64_t seed);

}  // namespace eigenwatch::cli
