#include "core/sample.hpp"

#include "core/random.hpp"

namespace eigenwatch {

std::vector<Index> sample_rows(Index rows, Index count) {
  Random random(0);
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

}  // namespace eigenwatch
