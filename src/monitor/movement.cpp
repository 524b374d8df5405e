#include "monitor/movement.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/parallel.hpp"
#include "methods/factor_rule.hpp"
#include "methods/follow.hpp"

namespace eigenwatch {
namespace {

Dense leading_basis(const Model& model) {
  if (has_factors(model.options.method)) return row_basis(signatures_of(model.factors), 1e-8);
  return loadings_of(model.pca, 0, model.pca.n_components);
}

}  // namespace

double largest_mean_shift(const Pca& former_pca, const Marginals& former, const Marginals& now) {
  std::vector<double> shifts(former.mean.size());
  for (std::size_t c = 0; c < shifts.size(); ++c) {
    const double variance = former.scatter[c] / static_cast<double>(former.count - 1);
    if (variance > 0) shifts[c] = std::abs(now.mean[c] - former.mean[c]) / std::sqrt(variance);
  }
  for (const ConstantChannel& constant : former_pca.constant_channels) shifts[constant.channel] = 0;
  return std::ranges::max(shifts);
}

// The cosines of the angles between two subspaces are the singular values of their overlap.
std::vector<double> degrees_between(Backend& backend,
                                    std::span<const std::pair<const Model*, const Model*>> pairs) {
  std::vector<Dense> squares(pairs.size());
  std::vector<EigenJob> problems(pairs.size());
  parallel_for(std::ssize(pairs), [&](Index i) {
    Dense overlap = row_products(leading_basis(*pairs[i].first), leading_basis(*pairs[i].second));
    if (overlap.rows > overlap.columns) overlap = overlap.transposed();
    squares[i] = row_products(overlap, overlap);
    problems[i] = {squares[i].values.data(), std::vector<double>(overlap.rows, 1.0)};
  });
  std::vector<double> degrees;
  for (const Spectrum& spectrum : backend.eigen(problems)) {
    const double square =
        spectrum.values.empty() ? NAN : std::clamp(spectrum.values.back(), 0.0, 1.0);
    degrees.push_back(std::acos(std::sqrt(square)) * 180 / std::numbers::pi);
  }
  return degrees;
}

}  // namespace eigenwatch
