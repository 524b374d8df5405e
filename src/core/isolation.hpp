// Keeps one stream's failure from the others in a batch.
#pragma once

#include <numeric>

#include "core/parallel.hpp"
#include "eigenwatch/result.hpp"

namespace eigenwatch {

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
  std::vector<Index> all(results.size());
  std::iota(all.begin(), all.end(), 0);
  for_each_isolated(results, all, step);
}

}  // namespace eigenwatch
