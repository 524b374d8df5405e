// How a Factors finds the sources of a row. Training and scoring share it.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

Dense signatures_of(const Factors& factors);

/// Without the parts that residuals need. `centre` is a typical row, about which the products run.
/// For fa, `inverse` and `log_determinant` are those of the posterior's covariance.
FactorRule source_rule(const Factors& factors, std::span<const double> centre);

/// The row whose sources are their means.
std::vector<double> typical_row(const Factors& factors);

/// What every row's negative log-likelihood under mfica or fa has in common.
double likelihood_offset(const Factors& factors, const FactorRule& rule);

}  // namespace eigenwatch
