// The methods as a textbook states them: two passes, Jacobi rotations, explicit residuals and full
// sorts. It shares no code with the library.
#pragma once

#include "support/table.hpp"

namespace eigenwatch::reference {

using test::Table;

std::vector<double> mean(const Table& data);
/// With the divisor rows - 1.
Table covariance(const Table& data, const std::vector<double>& about);

struct Eigen {
  std::vector<double> values;  // Descending.
  Table vectors{0, 0};         // In rows.
};
Eigen jacobi(Table a);

double quantile(std::vector<double> values, double probability);

struct Statistics {
  double score = 0, t2 = 0, spe = 0, minor = 0;
};

struct Pca {
  std::vector<double> mean;
  std::vector<double> scale;
  Eigen eigen;

  explicit Pca(const Table& data, bool scaled = true, bool centred = true);
  Index above_mean() const;
  std::vector<double> components(const Table& data, Index row) const;
  Statistics statistics(const Table& data, Index row, Index kept) const;
  /// The reconstruction-based contribution of each channel to the score.
  std::vector<double> contributions(const Table& data, Index row) const;
};

/// The cross-fitted limit of the score, from every row.
double cross_fit_limit(const Table& data, double false_alarm_rate);

}  // namespace eigenwatch::reference
