// How far an update has moved a model.
#pragma once

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// In the former deviations, over the channels that varied in `former_pca`.
double largest_mean_shift(const Pca& former_pca, const Marginals& former, const Marginals& now);

/// For each pair of models, the largest angle between their leading subspaces, in degrees.
std::vector<double> degrees_between(Backend& backend,
                                    std::span<const std::pair<const Model*, const Model*>> pairs);

}  // namespace eigenwatch
