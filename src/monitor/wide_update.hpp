// A wide model has no moments to merge, so an update fits it again to the sample in its history.
#pragma once

#include <functional>

#include "backend/backend.hpp"
#include "eigenwatch/update.hpp"

namespace eigenwatch {

/// The chosen updates share their options, and their samples already hold the new rows. A PCA model
/// whose sample has outgrown its channels becomes an ordinary one.
void refit_from_samples(Backend& backend, const std::vector<Index>& chosen,
                        const std::function<const Model&(Index)>& former, Results<Update>& updates);

}  // namespace eigenwatch
