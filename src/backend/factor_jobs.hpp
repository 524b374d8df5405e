// The steps for streams that are too wide for a covariance. Every pointer is to host memory.
#pragma once

#include "backend/jobs.hpp"
#include "common/row_solvers.hpp"
#include "core/marginals.hpp"

namespace eigenwatch {

struct MarginalsJob {
  Rows rows;
};

/// For each row x, with matrices that are row-major and have one row per source:
///
///   y = x - centre        s = solve_row(weights y + bias)        t = s - typical
///   residual = y + offsets - t signatures
///
/// The products with y run in `arithmetic`, and the solver in float64. Shifting both x and s keeps
/// float32 accurate.
struct FactorRule {
  Index sources = 0;
  /// The least precision. With float32, `centre` holds float32 values.
  Precision arithmetic = Precision::float64;
  std::vector<double> centre;
  std::vector<double> weights;
  std::vector<double> bias;
  std::vector<double> typical;

  RowSolver solver = RowSolver::linear;
  std::vector<double> gram;  ///< As in RowProblem, like the next two.
  std::vector<double> inverse;
  double log_determinant = 0;

  // Only for a job that wants fits or residuals.
  std::vector<double> signatures;
  std::vector<double> offsets;
  std::vector<double> units;  ///< Residuals are reported, and squared, times these.
  /// The worst channel is the first with the largest |residual * blame|.
  std::vector<double> blame;
  std::vector<FixedChannel> fixed;  ///< The first that has moved is the worst instead.

  Index channels() const { return static_cast<Index>(centre.size()); }
};

/// Each output may be null. Otherwise it is row-major, with an entry for each row of the range.
/// A row whose h is not finite has NaN sources and residuals, and adds to no sum. If its values are
/// all finite, its squares are infinite and its worst channel has the largest |y * blame|.
struct FactorJob {
  Rows rows;
  const FactorRule* rule = nullptr;
  bool wants_sums = false;
  double* sources = nullptr;
  RowFit* fits = nullptr;
  void* residuals = nullptr;  ///< In the stream's precision.

  /// Moves the outputs on by this many rows.
  void skip(Index rows, Precision precision);
};

/// Empty unless the job wants them; zeros where it has no rows.
struct FactorSums {
  Index count = 0;
  double penalty = 0;
  std::vector<double> sources;      ///< Of t.
  std::vector<double> products;     ///< Of t t'.
  std::vector<double> covariances;  ///< Of the posteriors, for mean_field; else zeros.
  std::vector<double> cross;        ///< Of t y', sources by channels.

  static FactorSums zeros(const FactorRule& rule);
  void merge(const FactorSums& other);
};

}  // namespace eigenwatch
