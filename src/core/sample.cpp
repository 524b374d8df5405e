#include "core/sample.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace eigenwatch {

std::vector<Index> sample_rows(Index rows, Index count, std::uint64_t draw) {
  Random random(draw);
  const double stretch = static_cast<double>(rows) / static_cast<double>(count);
  std::vector<Index> sample(count);
  Index first = 0;
  for (Index i = 0; i < count; ++i) {
    const Index end =
        i + 1 < count ? static_cast<Index>(stretch * static_cast<double>(i + 1)) : rows;
    sample[i] = first + static_cast<Index>(random.uniform() * static_cast<double>(end - first));
    first = end;
  }
  return sample;
}

RowRange places_in(const std::vector<Index>& sample, RowRange rows) {
  const auto first = std::ranges::lower_bound(sample, rows.first);
  return {first - sample.begin(), std::ranges::lower_bound(sample, rows.end()) - first};
}

}  // namespace eigenwatch
