// Keeps one stream's failure from the others in a batch.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "eigenwatch/result.hpp"

namespace eigenwatch {

/// 0 to size - 1.
inline std::vector<Index> counting(Index size) {
  std::vector<Index> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Where `number` is among ascending numbers.
inline Index place_in(const std::vector<Index>& numbers, Index number) {
  return std::ranges::lower_bound(numbers, number) - numbers.begin();
}

/// The positions that pass the test, and the others.
template <class Test>
std::pair<std::vector<Index>, std::vector<Index>> split_positions(
    const std::vector<Index>& positions, Test test) {
  std::pair<std::vector<Index>, std::vector<Index>> both;
  for (const Index position : positions)
    (test(position) ? both.first : both.second).push_back(position);
  return both;
}

/// The positions of the results that have not failed.
template <class T>
std::vector<Index> surviving(const Results<T>& results) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(results); ++i) {
    if (results[i].ok()) positions.push_back(i);
  }
  return positions;
}

/// Calls `step(i)` in parallel for each of the positions. An Error that it throws fails result i.
template <class T, class Step>
void for_each_isolated(Results<T>& results, const std::vector<Index>& positions, Step step) {
  parallel_for(std::ssize(positions), [&](Index p) {
    try {
      step(positions[p]);
    } catch (const Error& error) {
      results[positions[p]] = error;
    }
  });
}

/// The same for every position.
template <class T, class Step>
void for_each_isolated(Results<T>& results, Step step) {
  for_each_isolated(results, counting(std::ssize(results)), step);
}

/// `found` has one entry for each of the `earlier` results that survives. Each chosen position gets
/// its entry, after the earlier notes, or else the earlier failure.
template <class T, class Earlier>
void scatter_results(Results<T>& found, const Results<Earlier>& earlier,
                     const std::vector<Index>& chosen, Results<T>& results) {
  auto next = found.begin();
  for (const Index s : chosen) {
    results[s] = earlier[s].ok() ? std::move(*next++) : earlier[s].error();
    std::vector<std::string>& notes = results[s].notes;
    notes.insert(notes.begin(), earlier[s].notes.begin(), earlier[s].notes.end());
  }
}

}  // namespace eigenwatch
