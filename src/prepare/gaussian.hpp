// What some of a row's values say about the others, for rows that are roughly Gaussian.
#pragma once

#include "core/random.hpp"
#include "eigenwatch/model.hpp"
#include "methods/dense.hpp"

namespace eigenwatch {

/// The distribution of (row - mean) / scale, by its precision matrix M.
struct Gaussian {
  std::vector<double> mean;
  std::vector<double> scale;  ///< 0 for a constant channel, which takes no part.
  Dense precision;            ///< Empty where M is `diagonal` less `explained` times its transpose.
  std::vector<double> diagonal;
  Dense explained;
  Index degrees = 0;              ///< The directions in which the rows vary.
  double score_per_distance = 1;  ///< From a squared distance to a model's score.

  Index channels() const { return std::ssize(mean); }
  double entry(Index i, Index j) const;
  /// Whether a channel with this precision is a copy or a sum of others.
  bool determines(double own_precision) const;
  /// rows * M.
  Dense weigh(const Dense& rows) const;
  /// Gaps and constant channels give 0.
  void standardise(std::span<const double> row, std::span<double> standard) const;

  /// For the covariance loadings' * loadings + noise. A channel without noise takes no part.
  void set_factors(const Dense& loadings, std::span<const double> noise);
};

/// The least variance of a direction, as a share of the largest. It keeps M invertible in part
/// where channels repeat each other.
inline constexpr double least_gaussian_variance = 1e-11;

/// The one whose distances are the model's scores, or come closest to them.
Gaussian gaussian_of(const Model& model);

/// Each column by itself: the means, scales and degrees alone.
Gaussian marginal_gaussian(const Dense& sample);

/// The gaps of one row at a time. A run of rows with the same gaps shares its algebra.
class Gaps {
 public:
  explicit Gaps(const Gaussian& gaussian);

  /// Returns whether they can be filled: some readings must be left, and few enough missing.
  bool find_in(std::span<const double> row);
  bool empty() const { return missing_.empty() && missing_constants_.empty(); }
  /// Those that are not constant.
  const std::vector<Index>& missing() const { return missing_; }
  /// The directions that go unseen: none for a channel that the others determine.
  Index lost_degrees() const;

  /// With their expected values, which leave the row the distance of its readings alone. With
  /// `random`, they also get the scatter that real values would have.
  void fill(std::span<double> row, Random* random = nullptr);
  /// The block of these columns in the precision matrix of the readings alone.
  Dense precision_of(std::span<const Index> columns) const;
  /// Adds the covariance of the standardised gaps, given the readings.
  void add_covariance(Dense& scatter) const;

 private:
  const Gaussian& gaussian_;
  Index varying_;
  std::vector<Index> missing_;
  std::vector<Index> missing_constants_;
  std::vector<Index> factorised_;
  Dense lower_;  // The Cholesky factor of M's block for `factorised_`.
  std::vector<double> standard_, sources_, solution_;
};

/// Replaces `values` by the solution of lower * x = values, or of lower' * x = values.
void solve_lower(const Dense& lower, std::span<double> values);
void solve_upper(const Dense& lower, std::span<double> values);

}  // namespace eigenwatch
