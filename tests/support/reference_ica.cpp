#include "support/reference_ica.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "support/reference.hpp"

namespace eigenwatch::reference {
namespace {

/// g and g'.
std::pair<double, double> contrast_at(Contrast contrast, double y) {
  if (contrast == Contrast::logcosh) return {std::tanh(y), 1 / std::pow(std::cosh(y), 2)};
  if (contrast == Contrast::exp)
    return {y * std::exp(-y * y / 2), (1 - y * y) * std::exp(-y * y / 2)};
  return {y * y * y, 3 * y * y};
}

}  // namespace

Table sources(Index rows, Index laplace, Index gaussian, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::exponential_distribution<double> exponential;
  std::normal_distribution<double> normal;
  return {rows, laplace + gaussian, [&](Index, Index c) {
            const double draw = normal(random);
            return c < laplace ? std::copysign(exponential(random), draw) : draw;
          }};
}

Table mixed(const Table& sources, std::uint64_t seed) {
  const Table weights = test::normal(sources.columns, sources.columns, seed);
  return {sources.rows, sources.columns, [&](Index r, Index c) {
            auto value = static_cast<double>(c);
            for (Index k = 0; k < sources.columns; ++k) value += sources(r, k) * weights(k, c);
            return value;
          }};
}

Table unmixed(const Ica& ica, const Table& data) {
  return {data.rows, ica.n_components, [&](Index r, Index k) {
            double value = 0;
            for (Index c = 0; c < data.columns; ++c)
              value += ica.unmixing[k * data.columns + c] * (data(r, c) - ica.mean[c]);
            return value;
          }};
}

double worst_recovery(const Table& truth, const Table& found, Index count) {
  const Table both(truth.rows, count + found.columns,
                   [&](Index r, Index c) { return c < count ? truth(r, c) : found(r, c - count); });
  const Table c = covariance(both, mean(both));
  double worst = 1;
  for (Index i = 0; i < count; ++i) {
    double best = 0;
    for (Index j = count; j < both.columns; ++j)
      best = std::max(best, std::abs(c(i, j)) / std::sqrt(c(i, i) * c(j, j)));
    worst = std::min(worst, best);
  }
  return worst;
}

double fixed_point_error(const Table& found, Contrast contrast, IcaForm form) {
  const Index m = found.columns;
  Table step(m, m);  // E[g(y) y'] - diag(E[g'(y)]), but for a constant factor.
  for (Index r = 0; r < found.rows; ++r) {
    for (Index i = 0; i < m; ++i) {
      const auto [g, slope] = contrast_at(contrast, found(r, i));
      for (Index j = 0; j < m; ++j) step(i, j) += g * found(r, j) - (i == j ? slope : 0);
    }
  }
  double largest = 0;
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double a = step(i, j) / step(i, i), b = step(j, i) / step(j, j);
      const double share = std::abs(step(i, i)) / (std::abs(step(i, i)) + std::abs(step(j, j)));
      // Symmetric: the two pulls balance. Deflation: whichever came first feels none.
      largest = std::max(largest, form == IcaForm::symmetric ? std::abs(share * a - (1 - share) * b)
                                                             : std::min(std::abs(a), std::abs(b)));
    }
  }
  return largest;
}

}  // namespace eigenwatch::reference
