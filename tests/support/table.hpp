// Plain rows of doubles, and seeded data for tests.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "eigenwatch/stream.hpp"

namespace eigenwatch::test {

enum class Layout { row_major, column_major, padded_rows, every_other };

struct Table {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values;

  Table(Index rows, Index columns) : rows(rows), columns(columns), values(rows * columns) {}
  Table(Index rows, Index columns, const std::function<double(Index, Index)>& value);

  double& operator()(Index row, Index column) { return values[row * columns + column]; }
  double operator()(Index row, Index column) const { return values[row * columns + column]; }

  Table slice(Index first, Index count) const;
  /// With `size` added to one column.
  Table shifted(Index column, double size) const;
  /// The values that stream(precision) holds.
  Table rounded(Precision precision) const;
  /// Owns a copy. The room between a padded layout's values is NaN.
  Stream stream(Precision precision = Precision::float64, Layout layout = Layout::row_major) const;
};

Table normal(Index rows, Index columns, std::uint64_t seed);

/// A few shared factors plus unit noise, in unlike units around unlike offsets. The rows have the
/// given lag-1 correlation.
Table sensors(Index rows, Index columns, std::uint64_t seed, double correlation = 0);

/// Two shared factors plus unit noise, around 20.
Table gauges(Index rows, Index columns, std::uint64_t seed);

}  // namespace eigenwatch::test
