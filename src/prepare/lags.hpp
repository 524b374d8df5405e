// Rows that carry the rows before them, so that a model also learns how the readings move.
#pragma once

#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// Each row, then the one before it, and so on. What lies before the start or across a break is a
/// gap, and a row without readings of its own is all gaps.
Stream with_lags(const Stream& stream, Index lags, std::vector<std::string> column_names);

/// How many rows lack a lag because they follow the start or a break.
Index rows_without_lags(const Stream& stream, Index lags);

}  // namespace eigenwatch
