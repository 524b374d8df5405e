// What a model keeps of its training rows, so that it can be updated without them.
#pragma once

#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// The moments of some consecutive training rows.
struct HistoryBlock {
  double weight = 0;  ///< Its complete rows, less what has been forgotten.
  std::vector<double> mean;
  /// The weighted sum of (row - mean)(row - mean)': the upper triangle, row by row.
  std::vector<double> scatter;
  Index sample_rows = 0;  ///< How many rows of the sample are its own.

  bool operator==(const HistoryBlock&) const = default;
};

struct History {
  std::vector<HistoryBlock> blocks;  ///< Oldest first.
  Matrix sample;                     ///< Training rows as they were given, oldest first.
  /// How strongly the last rows of the last update suggested a sustained alarm.
  double alarm_evidence = 0;
  Index updates = 0;  ///< How many have added rows.

  bool operator==(const History&) const = default;
};

}  // namespace eigenwatch
