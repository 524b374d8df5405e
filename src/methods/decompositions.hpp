// Decompositions alone, without alarm limits, each by the way that suits its stream's shape.
#pragma once

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

Results<Pca> principal_components(Backend& backend, std::span<const Stream> streams,
                                  const PcaOptions& options);

Results<Factors> factors_of(Backend& backend, std::span<const Stream> streams,
                            const FitOptions& options);

}  // namespace eigenwatch
