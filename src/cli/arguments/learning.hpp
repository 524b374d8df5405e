// The options that say what to learn.
#pragma once

#include "cli/arguments/values.hpp"

namespace eigenwatch::cli {

void add_learning(CLI::App& app, Settings& settings);
void add_seed(CLI::App& app, const std::string& help, Settings& settings);

/// Fills Settings::stated. Throws UsageError for an option that the method would ignore.
void note_stated_options(const CLI::App& app, Settings& settings);

}  // namespace eigenwatch::cli
