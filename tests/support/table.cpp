#include "support/table.hpp"

#include <cmath>
#include <random>

#include "core/precision.hpp"

namespace eigenwatch::test {

Table::Table(Index rows, Index columns, const std::function<double(Index, Index)>& value)
    : Table(rows, columns) {
  for (Index i = 0; i < rows * columns; ++i) values[i] = value(i / columns, i % columns);
}

Table Table::slice(Index first, Index count) const {
  return {count, columns, [&](Index r, Index c) { return (*this)(first + r, c); }};
}

Table Table::rounded(Precision precision) const {
  Table copy = *this;
  if (precision == Precision::float32) {
    for (double& value : copy.values) value = static_cast<float>(value);
  }
  return copy;
}

Stream Table::stream(Precision precision, Layout layout) const {
  View view{nullptr, precision, rows, columns, columns, 1};
  if (layout == Layout::column_major) view.row_stride = 1, view.channel_stride = rows;
  if (layout == Layout::padded_rows) view.row_stride = columns + 3;
  if (layout == Layout::every_other) view.row_stride = 2 * columns, view.channel_stride = 2;
  return with_type(precision, [&]<class T>(T) {
    const Index last = (rows - 1) * view.row_stride + (columns - 1) * view.channel_stride;
    auto copy = std::make_shared<std::vector<T>>(values.empty() ? 0 : last + 1, NAN);
    for (Index r = 0; r < rows; ++r) {
      for (Index c = 0; c < columns; ++c) {
        (*copy)[r * view.row_stride + c * view.channel_stride] = static_cast<T>((*this)(r, c));
      }
    }
    view.data = copy->data();
    return Stream(view, copy);
  });
}

Table normal(Index rows, Index columns, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> draw;
  return {rows, columns, [&](Index, Index) { return draw(random); }};
}

Table sensors(Index rows, Index columns, std::uint64_t seed, double correlation) {
  const Index factors = std::min<Index>(3, (columns + 1) / 2);
  const Table loadings = normal(factors, columns, ~seed);
  Table draws = normal(rows, factors + columns, seed);
  for (Index r = 1; r < rows && correlation != 0; ++r) {
    for (Index c = 0; c < draws.columns; ++c) {
      draws(r, c) =
          correlation * draws(r - 1, c) + std::sqrt(1 - correlation * correlation) * draws(r, c);
    }
  }
  return {rows, columns, [&](Index r, Index c) {
            double value = draws(r, factors + c);
            for (Index f = 0; f < factors; ++f) value += 2 * draws(r, f) * loadings(f, c);
            return value * static_cast<double>(1 + c % 3) + static_cast<double>(10 * (c % 5));
          }};
}

Table Table::shifted(Index column, double size) const {
  return {rows, columns,
          [&](Index r, Index c) { return (*this)(r, c) + (c == column ? size : 0); }};
}

Table gauges(Index rows, Index columns, std::uint64_t seed) {
  const Table parts = normal(rows, columns + 2, seed);
  return {rows, columns, [&](Index r, Index c) {
            return 20 + parts(r, c) + (2 + c % 2) * parts(r, columns) +
                   (c % 3) * parts(r, columns + 1);
          }};
}

}  // namespace eigenwatch::test
