// The subcommands. Each reports a stream's failure to the console and goes on; it throws only what
// ends the whole run.
#pragma once

#include "cli/console.hpp"
#include "cli/settings.hpp"

namespace eigenwatch::cli {

void demo(const Settings& settings, Console& console);
void fit(const Settings& settings, Console& console);
void score(const Settings& settings, Console& console);
void transform(const Settings& settings, Console& console);
void show(const Settings& settings, Console& console);
void devices(const Settings& settings, Console& console);

}  // namespace eigenwatch::cli
