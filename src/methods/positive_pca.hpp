// The most variance that orthonormal, non-negative loadings can hold. Each channel then belongs to
// at most one component, so this clusters the channels.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

struct PositivePcaJob {
  const Training* training = nullptr;
  Index count = 0;
  const Factors* start = nullptr;  ///< Otherwise the best of several seeded starts.
};

Results<Factors> positive_pca(Backend& backend, std::span<const PositivePcaJob> jobs,
                              const FitOptions& options);

}  // namespace eigenwatch
