// What `demo -o` writes: the data, the models, the scores and a report.
#pragma once

#include "cli/console.hpp"
#include "cli/demo/scenario.hpp"
#include "cli/settings.hpp"

namespace eigenwatch::cli {

/// Returns what to tell the user of them.
std::string write_demo_files(const Settings& settings, Console& console, const Scenario& scenario,
                             const Results<Model>& models);

}  // namespace eigenwatch::cli
