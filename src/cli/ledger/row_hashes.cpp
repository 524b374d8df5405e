#include "cli/ledger/row_hashes.hpp"

#include <algorithm>
#include <cmath>

#include "core/precision.hpp"

namespace eigenwatch::cli {
namespace {

/// A window's hash is a polynomial in this number, with the rows' hashes as its coefficients.
constexpr Hash base = 0x9e3779b97f4a7c15;

constexpr Hash power_of_base(Index exponent) {
  return exponent == 0 ? 1 : base * power_of_base(exponent - 1);
}

}  // namespace

std::vector<Hash> hash_rows(const Stream& stream, RowRange range) {
  return with_type(stream.precision(), [&]<class T>(T) {
    Array<T> values(range.count * stream.channels());
    stream.read(range, values.data());
    std::vector<Hash> hashes(range.count);
    std::vector<double> row(stream.channels());
    for (const T* next = values.data(); Hash & hash : hashes) {
      // Adding zero turns -0 into 0.
      std::transform(next, next + row.size(), row.begin(),
                     [](T value) { return std::isfinite(value) ? value + 0.0 : HUGE_VAL; });
      hash = io::hash_of({reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double)});
      next += row.size();
    }
    return hashes;
  });
}

Hash hash_window(std::span<const Hash> rows) {
  Hash window = 0;
  for (const Hash row : rows) window = window * base + row;
  return window;
}

Hash slide_window(Hash window, Hash leaving, Hash entering) {
  constexpr Hash weight_of_leaving = power_of_base(window_rows);
  return window * base + entering - leaving * weight_of_leaving;
}

Index count_distinct(std::span<const Hash> rows) {
  std::vector<Hash> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted);
  return std::unique(sorted.begin(), sorted.end()) - sorted.begin();
}

}  // namespace eigenwatch::cli
