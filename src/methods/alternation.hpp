// Mean-field ICA, factor analysis and NMF are one loop: find each row's sources, then the
// signatures and the noise that suit them.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

struct AlternationJob {
  const Training* training = nullptr;
  Factors start;
};

/// One read of the rows per iteration. The loss of a result never rises from one to the next.
Results<Factors> alternate(Backend& backend, std::span<const AlternationJob> jobs,
                           const FitOptions& options);

/// Each channel's sum of squared residuals, where the sources' squares sum to `squares`.
std::vector<double> residual_squares(const Training& training, const Factors& factors,
                                     const Dense& squares, const Dense& cross);

/// Sets the noise from these sums over the rows, and the sources' means and variances.
void set_noise(Factors& factors, const Training& training, std::vector<double> squares,
               Noise noise);
void set_source_moments(Factors& factors, const Training& training, const Products& products);

}  // namespace eigenwatch
