// Sensors whose level wanders through the training rows, in a way that the others do not explain.
#pragma once

#include "core/moments.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// From the moments of consecutive parts of the rows, whose first `sensors` columns are read. Gives
/// a Model::drift, which is empty where no sensor drifts.
std::vector<double> find_drift(const Pca& pca, std::span<const Moments> parts, Index sensors);

}  // namespace eigenwatch
