// What the input calls the rows of a stream.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "eigenwatch/view.hpp"

namespace eigenwatch {

struct Timeline {
  Index first_row = 0;  ///< The input's number for the stream's first row.
  Index step = 1;  ///< The input's rows for each of the stream's: a window's or a cycle's length.
  /// The times, as text, of a range of the stream's rows. Empty where there are none.
  std::function<std::vector<std::string>(RowRange)> times = {};

  Index number_of(Index row) const { return first_row + row * step; }
  /// For rows in any order, of which neighbours are read together. Without times, empty texts.
  std::vector<std::string> times_of(std::span<const Index> rows) const;
};

}  // namespace eigenwatch
