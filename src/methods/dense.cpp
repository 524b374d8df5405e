#include "methods/dense.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/host_team.hpp"
#include "common/decorrelate.hpp"

namespace eigenwatch {

Dense Dense::transposed() const {
  Dense result(columns, rows);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) result(j, i) = (*this)(i, j);
  }
  return result;
}

Dense Dense::pick_rows(std::span<const Index> chosen) const {
  Dense result(std::ssize(chosen), columns);
  for (Index i = 0; i < result.rows; ++i) {
    std::copy_n(values.begin() + chosen[i] * columns, columns, result.row(i).begin());
  }
  return result;
}

Dense Dense::scaled_rows(std::span<const double> eigenvalues, double power) const {
  Dense result = *this;
  for (Index k = 0; k < rows; ++k) {
    const double factor = std::pow(eigenvalues[k], power);
    for (double& value : result.row(k)) value *= factor;
  }
  return result;
}

double Dense::squared_length(Index row) const {
  const auto first = values.begin() + row * columns;
  return std::inner_product(first, first + columns, first, 0.0);
}

Dense operator*(const Dense& left, const Dense& right) {
  Dense product(left.rows, right.columns);
  cpu::small_product(left.values.data(), right.values.data(), product.values.data(), left.rows,
                     left.columns, right.columns);
  return product;
}

void orthonormalise(Dense& matrix) {
  std::vector<double> along(matrix.rows), per_row(matrix.rows);
  decorrelate_in_order(cpu::HostTeam{}, matrix.values.data(), static_cast<int>(matrix.rows),
                       {along.data(), nullptr, per_row.data()});
}

}  // namespace eigenwatch
