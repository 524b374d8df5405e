// Keeps components recognisable from one fit to the next: a solver's signs and order are arbitrary.
#pragma once

#include "eigenwatch/model.hpp"
#include "methods/dense.hpp"

namespace eigenwatch {

struct Match {
  Index earlier = 0;  ///< One past the last, for a component that is new.
  double sign = 1;
};

/// One per row of `now`. The closest pairs of directions are matched first.
std::vector<Match> match_directions(const Dense& now, const Dense& earlier);

/// The rows of `count` components, from `first` on.
Dense loadings_of(const Pca& pca, Index first, Index count);

/// Gives the components the signs, and the leading ones the columns, that they had in `earlier`.
void follow(Pca& pca, const Pca& earlier);

}  // namespace eigenwatch
