// Finds the stretches of new rows that alarm far more often than healthy rows do. A stretch is
// taken whole: slight damage alarms on only some of its rows, and the others would teach it too.
#pragma once

#include <functional>

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

struct SustainedAlarms {
  std::vector<RowRange> stretches;  ///< Ascending and apart.
  double evidence = 0;              ///< After the last row, for the next update to start from.
};

/// One per stream. The rows are scored a slice at a time.
std::vector<SustainedAlarms> find_sustained_alarms(
    Backend& backend, std::span<const Stream> streams,
    const std::function<const Model&(Index)>& model_of);

}  // namespace eigenwatch
