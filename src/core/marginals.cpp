#include "core/marginals.hpp"

#include <algorithm>

namespace eigenwatch {

void Marginals::merge(const Marginals& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  for (std::size_t c = 0; c < mean.size(); ++c) {
    const double step = other.mean[c] - mean[c];
    scatter[c] += other.scatter[c] + step * step * share * static_cast<double>(count);
    mean[c] += step * share;
    least[c] = std::min(least[c], other.least[c]);
  }
  count += other.count;
}

Marginals marginals_of(const Moments& moments) {
  Marginals marginals;
  marginals.count = moments.count;
  marginals.mean = moments.mean;
  marginals.scatter.resize(moments.channels());
  for (Index c = 0; c < moments.channels(); ++c)
    marginals.scatter[c] = moments.scatter[c * (moments.channels() + 1)];
  return marginals;
}

}  // namespace eigenwatch
