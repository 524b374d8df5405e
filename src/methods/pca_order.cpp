#include "methods/pca_order.hpp"

#include <algorithm>
#include <cmath>

namespace eigenwatch {
namespace {

/// The count with the best BIC, where the other components are white noise.
Index order_by_bic(const Pca& pca, double total, Index most) {
  const auto n = static_cast<double>(pca.rows), d = static_cast<double>(pca.varying_channels());
  const double floor = 1e-12 * total;
  double rest = total, logs = 0, least = HUGE_VAL;
  Index best = 1;
  for (Index count = 1; count <= std::min(most, pca.varying_channels() - 1); ++count) {
    const auto k = static_cast<double>(count);
    rest -= pca.eigenvalues[count - 1];
    logs += std::log(std::max(pca.eigenvalues[count - 1], floor));
    const double bic = n * (logs + (d - k) * std::log(std::max(rest, floor) / (d - k))) +
                       (d * k - k * (k - 1) / 2) * std::log(n);
    if (bic < least) std::tie(least, best) = std::pair(bic, count);
  }
  return best;
}

/// Scaling makes white noise uneven, and BIC would count each noisy channel as a component. So the
/// count ends where the noisiest channel alone could give an eigenvalue, up to the edge of
/// Marchenko and Pastur's law.
Index shared_components(const Pca& pca, Index most) {
  const double edge = std::pow(
      1 + std::sqrt(static_cast<double>(pca.varying_channels()) / static_cast<double>(pca.rows)),
      2);
  // Each channel's variance, and its share of the directions, outside the components so far.
  std::vector<double> left(pca.channels(), 1.0), share = left;
  for (const ConstantChannel& constant : pca.constant_channels) left[constant.channel] = 0;
  for (Index k = 0; k < most; ++k) {
    double noisiest = 0;
    for (Index c = 0; c < pca.channels(); ++c) {
      if (share[c] > 1e-6) noisiest = std::max(noisiest, left[c] / share[c]);
      const double square = pca.loading(k, c) * pca.loading(k, c);
      left[c] -= pca.eigenvalues[k] * square;
      share[c] -= square;
    }
    if (pca.eigenvalues[k] <= edge * noisiest) return std::max<Index>(k, 1);
  }
  return most;
}

}  // namespace

Index choose_components(const Pca& pca, double total, const PcaOptions& options) {
  const std::vector<double>& eigenvalues = pca.eigenvalues;
  const Index count = std::ssize(eigenvalues), channels = pca.varying_channels();
  if (options.components) return std::min(*options.components, count);
  // With few rows, noise too has eigenvalues above the mean, and some must be left to measure it.
  const Index most = pca.rows > channels ? count : std::min(count, pca.rows / 2);
  if (options.auto_components) {
    const Index order = order_by_bic(pca, total, most);
    return options.scale && options.centre ? shared_components(pca, order) : order;
  }
  constexpr double slack = 1e-12;  // So that rounding does not settle a tie.
  Index kept = 1;
  if (options.variance) {
    double held = eigenvalues[0];
    while (kept < count && held < *options.variance * total * (1 - slack))
      held += eigenvalues[kept++];
  } else {
    while (kept < most && eigenvalues[kept] > total / channels * (1 + slack)) ++kept;
  }
  return kept;
}

}  // namespace eigenwatch
