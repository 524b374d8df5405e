// The small matrices that a decomposition applies to rows, with its means and scales folded in.
#pragma once

#include "backend/jobs.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// The eigenvalues, each raised to at least the rounding of the arithmetic and of rows in the
/// `input` precision: no direction is trusted to be quieter than that.
std::vector<double> floored_eigenvalues(const Pca& pca, Precision input);

/// How many eigenvalues stand clear of rounding; at least 1.
Index numerical_rank(const Pca& pca);

/// From a row to its leading components.
Projection leading_projection(const Pca& pca);

/// From a row to its first `variances.size()` components, each divided by its deviation.
Projection whitening_projection(const Pca& pca, const std::vector<double>& variances);

}  // namespace eigenwatch
