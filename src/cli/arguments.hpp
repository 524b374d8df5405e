// From the words of the command line to a subcommand and its settings.
#pragma once

#include "cli/commands.hpp"

namespace eigenwatch::cli {

struct Invocation {
  /// Null where help or the version was asked for, and printed.
  void (*command)(const Settings&, Console&) = nullptr;
  Settings settings;
};

/// Throws UsageError.
Invocation parse_arguments(int count, const char* const* arguments, Console& console);

}  // namespace eigenwatch::cli
