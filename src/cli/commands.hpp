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
void evaluate(const Settings& settings, Console& console);
void report(const Settings& settings, Console& console);
void show(const Settings& settings, Console& console);
void devices(const Settings& settings, Console& console);

class FleetSummary;

/// The files of `score` and of `report`, without their closing words.
void write_scores(const Settings& settings, Console& console, FleetSummary& summary);
void write_report(const Settings& settings, Console& console, FleetSummary& summary);

}  // namespace eigenwatch::cli
