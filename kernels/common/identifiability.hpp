// Whether a component is clearly not Gaussian. The test is on FastICA's own curvature,
// E[y g(y) - g'(y)], which is zero for a Gaussian by Stein's lemma.
#pragma once

#include <cmath>

#include "common/ica_state.hpp"

namespace eigenwatch {

/// How many times noisier the parts' mean bends are than independent rows would make them.
EW_HOST_DEVICE double variance_inflation(const IcaSums& sums, int size, int component, double rows,
                                         double mean_bend) {
  double between = 0;
  int filled = 0;
  for (int part = 0; part < sums.parts; ++part) {
    const double count = sums.part_rows[part];
    if (count == 0) continue;
    const double excess = sums.bends[part * size + component] - count * mean_bend;
    between += excess * excess / count;
    ++filled;
  }
  const double mean_square = sums.bend_squares[component] / rows;
  // The floor covers a two-valued source, whose bend is constant but for rounding.
  const double within = fmax(mean_square - mean_bend * mean_bend, 1e-4 * mean_square);
  return filled > 1 && within > 0 ? fmax(1.0, between / (filled - 1) / within) : 1.0;
}

/// The curvature that Gaussian rows stay below, however `size` dimensions of them are rotated.
EW_HOST_DEVICE double gaussian_curvature_bound(Contrast contrast, int size, double rows,
                                               double curvature) {
  // The deviation of one Gaussian row's term, after whitening has fixed the variance.
  const double deviation =
      contrast == Contrast::logcosh ? 0.35347 : (contrast == Contrast::exp ? 0.57215 : 4.899);
  const double bound = (4 + 2 * sqrt(static_cast<double>(size))) * deviation / sqrt(rows);
  if (contrast != Contrast::cube || curvature < 0) return bound;
  // Kurtosis can also be had by pointing at the single longest row.
  const double longest = size + 2 * sqrt(size * log(rows)) + 2 * log(rows);
  return fmax(bound, 1.2 * longest * longest / rows);
}

}  // namespace eigenwatch
