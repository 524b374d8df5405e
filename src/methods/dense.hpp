// Small row-major matrices on the host, for the algebra between passes.
#pragma once

#include <span>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

struct Dense {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values;

  Dense() = default;
  Dense(Index rows, Index columns) : rows(rows), columns(columns), values(rows * columns) {}
  Dense(Index rows, Index columns, std::vector<double> values)
      : rows(rows), columns(columns), values(std::move(values)) {}

  double& operator()(Index row, Index column) { return values[row * columns + column]; }
  double operator()(Index row, Index column) const { return values[row * columns + column]; }
  std::span<double> row(Index index) {
    return {values.data() + index * columns, values.data() + (index + 1) * columns};
  }

  Dense transposed() const;
  /// These rows, in this order.
  Dense pick_rows(std::span<const Index> chosen) const;
  /// Row k is multiplied by eigenvalues[k] to this power.
  Dense scaled_rows(std::span<const double> eigenvalues, double power) const;
  double squared_length(Index row) const;
};

Dense operator*(const Dense& left, const Dense& right);

/// Gram-Schmidt on the rows of a square matrix of full rank.
void orthonormalise(Dense& matrix);

}  // namespace eigenwatch
