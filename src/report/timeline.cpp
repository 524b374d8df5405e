#include "eigenwatch/timeline.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"

namespace eigenwatch {

std::vector<std::string> Timeline::times_of(std::span<const Index> rows) const {
  // Finding one row in a text file costs about as much as reading a few hundred.
  constexpr Index widest_gap = 512;
  constexpr Index longest_run = 8192;
  std::vector<std::string> found(rows.size());
  if (!times) return found;

  std::vector<Index> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return rows[i]; });
  std::vector<std::span<const Index>> runs;
  for (const Index& i : order) {
    if (runs.empty() || rows[i] - rows[runs.back().back()] > widest_gap ||
        rows[i] - rows[runs.back().front()] > longest_run) {
      runs.emplace_back(&i, 0);
    }
    runs.back() = {runs.back().data(), &i + 1};
  }
  parallel_for(std::ssize(runs), [&](Index r) {
    const Index first = rows[runs[r].front()];
    const std::vector<std::string> texts = times({first, rows[runs[r].back()] + 1 - first});
    for (const Index i : runs[r]) found[i] = texts.at(rows[i] - first);
  });
  return found;
}

}  // namespace eigenwatch
