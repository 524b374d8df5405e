#include "methods/projections.hpp"

#include <algorithm>
#include <cmath>

#include "core/precision.hpp"
#include "methods/dense.hpp"

namespace eigenwatch {
namespace {

/// Float32 rounds each component by about 1e-7 of the largest one's deviation: 0.1% of one with
/// this share of its variance.
constexpr double least_float32_variance = 1e-8;

bool fits_float32(double magnitude) { return magnitude > 1e-18 && magnitude < 1e18; }

/// `gain(k)` scales component k; `least_variance` is that of the last component.
template <class Gain>
Projection fold(const Pca& pca, Index outputs, double least_variance, Gain gain) {
  const Index d = pca.channels();
  const double most_variance = pca.eigenvalues.front();
  const bool float32_will_do =
      least_variance > least_float32_variance * most_variance && fits_float32(most_variance) &&
      std::ranges::all_of(pca.scale, fits_float32) &&
      std::ranges::all_of(pca.mean, [](double mean) { return std::abs(mean) < 1e36; });
  Projection projection{pca.mean, std::vector<double>(outputs * d), outputs,
                        float32_will_do ? Precision::float32 : Precision::float64};
  std::vector<double> inverse_scale(d);
  for (Index c = 0; c < d; ++c) inverse_scale[c] = 1 / pca.scale[c];
  for (Index k = 0; k < outputs; ++k) {
    const double factor = gain(k);
    for (Index c = 0; c < d; ++c) {
      projection.weights[k * d + c] = pca.components[k * d + c] * factor * inverse_scale[c];
    }
  }
  return projection;
}

/// The eigenvalues, each at least `floor`, and at least the variance of a relative error of
/// `rounding` in every value.
std::vector<double> raised_eigenvalues(const Pca& pca, double floor, double rounding) {
  const Index d = pca.channels();
  const Index count = std::ssize(pca.eigenvalues);
  // A value's rounding grows with its size: its mean square, in standardised units.
  std::vector<double> mean_square(d);
  for (Index c = 0; c < d; ++c) mean_square[c] = std::pow(pca.mean[c] / pca.scale[c], 2);
  for (const ConstantChannel& constant : pca.constant_channels) mean_square[constant.channel] = 0;
  const double bound =
      rounding * rounding * (std::ranges::max(mean_square) + pca.eigenvalues.front());
  if (pca.eigenvalues.back() > std::max(bound, floor)) return pca.eigenvalues;

  for (Index k = 0; k < count; ++k) {
    for (Index c = 0; c < d; ++c)
      mean_square[c] += pca.eigenvalues[k] * std::pow(pca.loading(k, c), 2);
  }
  std::vector<double> floored(count);
  for (Index k = 0; k < count; ++k) {
    double along = 0;
    for (Index c = 0; c < d; ++c) along += mean_square[c] * std::pow(pca.loading(k, c), 2);
    floored[k] = std::max({pca.eigenvalues[k], floor, rounding * rounding * along});
  }
  return floored;
}

}  // namespace

std::vector<double> floored_eigenvalues(const Pca& pca, Precision input) {
  return raised_eigenvalues(pca, pca.eigenvalue_floor,
                            epsilon(std::min(input, pca.input_precision)) / 2);
}

Index numerical_rank(const Pca& pca) {
  const double floor = static_cast<double>(16 + pca.channels()) * epsilon(Precision::float64) *
                       pca.eigenvalues.front();
  const std::vector<double> raised =
      raised_eigenvalues(pca, floor, rounding_jitter(pca.input_precision));
  return std::mismatch(raised.begin() + 1, raised.end(), pca.eigenvalues.begin() + 1).first -
         raised.begin();
}

Projection leading_projection(const Pca& pca) {
  Projection leading =
      fold(pca, pca.n_components, pca.eigenvalues[pca.n_components - 1], [](Index) { return 1.0; });
  if (!pca.column_order.empty()) {
    leading.weights =
        Dense(leading.outputs, pca.channels(), leading.weights).pick_rows(pca.column_order).values;
  }
  return leading;
}

Projection whitening_projection(const Pca& pca, const std::vector<double>& variances) {
  return fold(pca, std::ssize(variances), std::ranges::min(variances),
              [&](Index k) { return 1 / std::sqrt(variances[k]); });
}

}  // namespace eigenwatch
