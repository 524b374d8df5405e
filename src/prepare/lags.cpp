#include "prepare/lags.hpp"

#include <algorithm>

#include "prepare/host_rows.hpp"

namespace eigenwatch {

Stream with_lags(const Stream& stream, Index lags, std::vector<std::string> column_names) {
  return derived_stream(stream, std::move(column_names), [stream, lags](RowRange range) {
    const Index d = stream.channels();
    const Index first = std::max<Index>(range.first - lags, 0);
    const Dense plain = read_rows(stream, RowRange{first, range.end() - first});
    const std::span<const Index> breaks = stream.breaks();
    Dense stacked(range.count, d * (lags + 1));
    for (Index row = range.first; row < range.end(); ++row) {
      const auto next_break = std::ranges::upper_bound(breaks, row);
      const Index start = next_break == breaks.begin() ? 0 : next_break[-1];
      const Index known =
          has_readings(plain.row(row - first)) ? std::min(lags, row - start) + 1 : 0;
      const std::span<double> target = stacked.row(row - range.first);
      for (Index lag = 0; lag < known; ++lag)
        std::ranges::copy(plain.row(row - first - lag), target.begin() + lag * d);
      blank(target.subspan(known * d));
    }
    return stacked;
  });
}

Index rows_without_lags(const Stream& stream, Index lags) {
  Index count = 0;
  Index start = 0;
  for (const Index row : stream.breaks()) count += std::min(lags, row - std::exchange(start, row));
  return count + std::min(lags, stream.rows() - start);
}

}  // namespace eigenwatch
