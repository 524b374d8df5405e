// Independent component analysis: row = mean + mixing * sources.
#pragma once

#include <algorithm>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// Identifiable components come first; within each kind, those that explain more variance. Each
/// source has unit variance, and its largest standardised mixing weight is positive. After a warm
/// start, the order and the signs follow the earlier result instead.
struct Ica {
  std::vector<double> mean;
  std::vector<double> unmixing;  ///< Row-major, components by channels; takes row - mean.
  std::vector<double> mixing;    ///< Row-major, channels by components.
  Index n_components = 0;
  /// The components that are clearly not Gaussian, ascending. Any rotation of the others fits as
  /// well, so they depend on the seed.
  std::vector<Index> identified;

  /// Iterations over all the rows. A long stream first finds its start on a sample of them.
  Index iterations = 0;
  /// The largest 1 - |cosine| by which the last iteration turned an identifiable component.
  double change = 0;
  bool converged = false;

  Index channels() const { return static_cast<Index>(mean.size()); }
  Index n_identifiable() const { return static_cast<Index>(identified.size()); }
  bool identifiable(Index component) const {
    return std::ranges::binary_search(identified, component);
  }
  bool operator==(const Ica&) const = default;
};

/// Throws Error if the parts of a decomposition that came from outside do not fit together.
void validate(const Ica& ica);

}  // namespace eigenwatch
