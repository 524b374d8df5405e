// What the times say about an input's rows: which lie in a period, and where time does not run on.
#pragma once

#include "io/recording.hpp"

namespace eigenwatch::io {

/// Those of the rows that lie from `options.from` up to `options.to`. Throws Error if there are
/// none, if they are not consecutive, or if that depends on how the dates are read.
RowRange rows_in_period(const std::filesystem::path& file, const TimeReader& times, RowRange rows,
                        const ReadOptions& options);

/// Gives the stream a break after each gap in time and each step back, and notes those and
/// repeated times. Dates that are unclear are read in the order that gives the fewest of them.
Recording with_times_checked(const std::filesystem::path& file, Recording recording,
                             const ReadOptions& options);

}  // namespace eigenwatch::io
