#include "monitor/sample.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace eigenwatch {

Index sample_size(Index rows, Index complete_rows, Index channels, double false_alarm_rate) {
  constexpr double least_rows = 4096;
  constexpr double rows_above_limit = 40;  // Sets the rate to within about a sixth.
  constexpr double most_values = 1 << 23;
  // A long stream can afford more, since its sample is still a small part of one pass.
  const double affordable = std::min(static_cast<double>(rows) / 32, 65536.0);
  const double wanted = std::max(rows_above_limit / false_alarm_rate, affordable) *
                        static_cast<double>(rows) / static_cast<double>(complete_rows);
  const double size =
      std::max(least_rows, std::min(wanted, most_values / static_cast<double>(channels)));
  return std::min(rows, static_cast<Index>(size));
}

std::vector<Index> sample_rows(Index rows, Index count, std::uint64_t seed) {
  Random random(seed);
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
