// Whether a last line without its line end was written to the end.
#pragma once

#include <span>
#include <string>

#include "io/text/cells.hpp"

namespace eigenwatch::io {

/// How many of the rows above it a last row is compared with.
inline constexpr Index compared_rows = 8;

enum class OpenLine {
  whole,
  doubtful,  ///< Shorter than the rows above, which a whole line may also be.
  cut,       ///< Its last cell is empty, or breaks their fixed count of decimals.
};

OpenLine judge_open_line(std::string_view line, std::span<const std::string> rows_above,
                         const CellReader& reader);

}  // namespace eigenwatch::io
