// A few groups of streams are at work at once, so that one is read while another is computed and a
// third is written, and no core idles behind a large stream or the disk.
#pragma once

#include <functional>
#include <span>

#include "cli/inputs.hpp"

namespace eigenwatch::cli {

struct Group {
  std::span<const Input> inputs;
  Index memory = 0;  ///< The bytes that it may hold in rows, and as many again in results.
};

/// Tells the user how a group fared. It should hold little memory.
using Report = std::function<void()>;

/// Calls `work` from several threads, and the reports one at a time, in the inputs' order. An
/// exception from either ends the run.
void run_in_lanes(const Settings& settings, Console& console, std::string_view verb,
                  std::span<const Input> inputs, const std::function<Index(const Input&)>& bytes_of,
                  const std::function<Report(const Group&)>& work);

}  // namespace eigenwatch::cli
