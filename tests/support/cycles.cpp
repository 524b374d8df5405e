#include "support/cycles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace eigenwatch::test {

Planted planted_cycles(Index rows, Index bins, Index count, std::uint64_t seed) {
  const Table signatures(count, bins, [&](Index k, Index bin) {
    const double apart = (bin + 0.5) * count / bins - (k + 0.5);
    return 0.1 + (1 + 0.3 * k) * std::exp(-4 * apart * apart);
  });
  Random random(seed);
  const Table sources(rows, count, [&](Index, Index) { return -std::log(1 - random.uniform()); });
  const Table noise = normal(rows, bins, seed + 1);
  return {signatures, Table(rows, bins, [&](Index row, Index bin) {
            double value = noise(row, bin) * 0.02 * (1 + 2.0 * bin / bins);
            for (Index k = 0; k < count; ++k) value += sources(row, k) * signatures(k, bin);
            return std::abs(value);
          })};
}

double least_cosine(const Table& planted, const std::vector<double>& found) {
  const Index d = planted.columns;
  const auto dot = [d](const double* a, const double* b) {
    return std::inner_product(a, a + d, b, 0.0);
  };
  double least = 1;
  for (Index k = 0; k < planted.rows; ++k) {
    const double* a = &planted.values[k * d];
    double nearest = 0;
    for (const double* b = found.data(); b != found.data() + found.size(); b += d) {
      nearest = std::max(nearest, dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)));
    }
    least = std::min(least, nearest);
  }
  return least;
}

}  // namespace eigenwatch::test
