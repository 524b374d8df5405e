#include "monitor/drift.hpp"

#include <algorithm>
#include <cmath>

#include "methods/dense.hpp"

namespace eigenwatch {

std::vector<double> find_drift(const Pca& pca, std::span<const Moments> parts, Index sensors) {
  // A later level may lie this many times as far out as the parts' levels did.
  constexpr double reach = 30;
  // Of a sensor's unexplained variance, between the parts. Independent rows give 4 / rows.
  const double least_share = std::max(0.2, 25 / static_cast<double>(pca.rows));

  const Moments all = merged(parts);
  const Index d = all.channels();
  const auto rows = static_cast<double>(all.count);
  std::vector<double> weights(sensors);
  for (Index s = 0; s < sensors; ++s) weights[s] = std::sqrt(rows / all.scatter[s * d + s]);
  for (const ConstantChannel& constant : pca.constant_channels) {
    if (constant.channel < sensors) weights[constant.channel] = 0;
  }
  Dense correlation(sensors, sensors), levels(std::ssize(parts), sensors);
  for (Index i = 0; i < sensors; ++i) {
    for (Index j = 0; j < i; ++j)
      correlation(i, j) = all.scatter[i * d + j] / rows * weights[i] * weights[j];
    correlation(i, i) = 1 + 1e-11 + 4 * pca.eigenvalue_floor / pca.eigenvalues.front();
    for (Index p = 0; p < levels.rows; ++p) {
      levels(p, i) =
          (parts[p].mean[i] - all.mean[i]) * weights[i] * std::sqrt(parts[p].count / rows);
    }
  }

  // Two sensors that drift alike explain each other, so the worst is set free before the next look.
  Dense precision = invert(correlation).matrix;
  std::vector<double> drift(sensors);
  for (Index found = 0; found < sensors; ++found) {
    const Dense unexplained = (levels * precision).transposed();
    Index worst = 0;
    double share = 0;
    for (Index s = 0; s < sensors; ++s) {
      const double own = drift[s] > 0 ? 0 : unexplained.squared_length(s) / precision(s, s);
      if (own > share) {
        share = own;
        worst = s;
      }
    }
    if (share <= least_share) return found > 0 ? drift : std::vector<double>();
    const std::vector<double> pull(precision.row(worst).begin(), precision.row(worst).end());
    const double variance = reach * reach * share / pull[worst];
    drift[worst] = std::sqrt(variance) / weights[worst];
    for (Index s = 0; s < sensors; ++s)  // By Sherman and Morrison's formula.
      add_scaled(precision.row(s), -pull[s] * variance / (1 + variance * pull[worst]), pull);
  }
  return drift;
}

}  // namespace eigenwatch
