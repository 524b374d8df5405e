#include "methods/follow.hpp"

#include <algorithm>
#include <cmath>
#include "core/isolation.hpp"

namespace eigenwatch {
namespace {

Dense minor_loadings(const Pca& pca) {
  return loadings_of(pca, pca.n_components, std::ssize(pca.eigenvalues) - pca.n_components);
}

}  // namespace

std::vector<Match> match_directions(const Dense& now, const Dense& earlier) {
  std::vector<Match> matches(now.rows, {earlier.rows});
  if (now.rows == 0 || earlier.rows == 0) return matches;
  const Dense overlap = row_products(now, earlier);
  std::vector<Index> pairs = counting(std::ssize(overlap.values));
  std::ranges::stable_sort(pairs, std::greater{},
                           [&](Index pair) { return std::abs(overlap.values[pair]); });
  std::vector<bool> taken(earlier.rows);
  for (const Index pair : pairs) {
    Match& match = matches[pair / earlier.rows];
    if (match.earlier < earlier.rows || taken[pair % earlier.rows]) continue;
    match = {pair % earlier.rows, overlap.values[pair] < 0 ? -1.0 : 1.0};
    taken[match.earlier] = true;
  }
  return matches;
}

Dense loadings_of(const Pca& pca, Index first, Index count) {
  const auto begin = pca.components.begin() + first * pca.channels();
  return {count, pca.channels(), {begin, begin + count * pca.channels()}};
}

void follow(Pca& pca, const Pca& earlier) {
  Dense columns = loadings_of(earlier, 0, earlier.n_components);
  if (!earlier.column_order.empty()) columns = columns.pick_rows(earlier.column_order);
  std::vector<Match> matches = match_directions(loadings_of(pca, 0, pca.n_components), columns);

  pca.column_order = counting(pca.n_components);
  std::ranges::stable_sort(pca.column_order, {}, [&](Index k) { return matches[k].earlier; });
  if (std::ranges::is_sorted(pca.column_order)) pca.column_order.clear();

  std::ranges::copy(match_directions(minor_loadings(pca), minor_loadings(earlier)),
                    std::back_inserter(matches));
  for (Index i = 0; i < std::ssize(pca.components); ++i) {
    pca.components[i] *= matches[i / pca.channels()].sign;
  }
}

}  // namespace eigenwatch
