// Models of machine cycles: (row - mean) / scale = sources * signatures + noise.
#pragma once

#include <vector>

#include "eigenwatch/options.hpp"

namespace eigenwatch {

/// The most signatures that a model may have.
inline constexpr Index max_signatures = 64;

/// Those that explain more come first. After an update, they keep their former order.
///
///   method        signatures                              sources
///   mfica         non-negative, in the data's units       exponential, with mean 1
///   fa            any, in the data's units                standard normal
///   nmf           non-negative, of unit length            non-negative
///   positive_pca  non-negative, orthonormal, so disjoint  projections onto them
struct Factors {
  Method method = Method::fa;
  std::vector<double> mean;        ///< Zeros for mfica and nmf, which do not centre.
  std::vector<double> scale;       ///< Ones, except for positive_pca.
  std::vector<double> signatures;  ///< Row-major, components by channels.
  /// Each channel's variance: the model's for mfica and fa, else that of the training residuals.
  /// It is 0 for a constant channel, which takes no part.
  std::vector<double> noise;
  std::vector<double> source_means;
  std::vector<double> source_variances;
  Index n_components = 0;

  /// After each iteration that was kept, the mean over the rows of the negative log-likelihood, or
  /// for nmf and positive_pca of the squared residual.
  std::vector<double> losses;
  bool converged = false;

  Index channels() const { return static_cast<Index>(mean.size()); }
  bool operator==(const Factors&) const = default;
};

}  // namespace eigenwatch
