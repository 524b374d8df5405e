// The options that say which streams to read, and how.
#pragma once

#include "cli/arguments/values.hpp"

namespace eigenwatch::cli {

void add_inputs(CLI::App& app, Settings& settings);
void add_framing(CLI::App& app, Framing& framing);

}  // namespace eigenwatch::cli
