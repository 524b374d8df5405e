// Merges new rows into a model's History.
#pragma once

#include "eigenwatch/update.hpp"
#include "monitor/cross_fit.hpp"

namespace eigenwatch {

/// Each update holds the former model and the stretches to leave out. This counts the rows that are
/// learnt, and adds them to the history and their gaps to the model's count.
void add_new_rows(Backend& backend, std::span<const Stream> streams,
                  std::optional<double> half_life, Results<Update>& updates);

}  // namespace eigenwatch
