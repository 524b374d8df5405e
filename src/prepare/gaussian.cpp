#include "prepare/gaussian.hpp"

#include <algorithm>
#include <cmath>

#include "prepare/host_rows.hpp"

namespace eigenwatch {

void solve_lower(const Dense& lower, std::span<double> values) {
  for (Index i = 0; i < lower.rows; ++i)
    values[i] = (values[i] - dot(lower.row(i).first(i), values.first(i))) / lower(i, i);
}

void solve_upper(const Dense& lower, std::span<double> values) {
  for (Index i = lower.rows - 1; i >= 0; --i) {
    values[i] /= lower(i, i);
    add_scaled(values.first(i), -values[i], lower.row(i).first(i));
  }
}

double Gaussian::entry(Index i, Index j) const {
  if (precision.rows > 0) return precision(i, j);
  return (i == j ? diagonal[i] : 0) - dot(explained.row(i), explained.row(j));
}

// Only a direction at the floor gives so large a precision.
bool Gaussian::determines(double own_precision) const {
  return own_precision * least_gaussian_variance * static_cast<double>(channels()) > 1e-2;
}

Dense Gaussian::weigh(const Dense& rows) const {
  if (precision.rows > 0) return rows * precision;
  Dense weighed = rows.scaled_columns(diagonal);
  add_scaled(weighed.values, -1, (rows * explained * explained.transposed()).values);
  return weighed;
}

void Gaussian::standardise(std::span<const double> row, std::span<double> standard) const {
  for (Index c = 0; c < channels(); ++c)
    standard[c] = scale[c] > 0 && std::isfinite(row[c]) ? (row[c] - mean[c]) / scale[c] : 0;
}

// By Woodbury's identity.
void Gaussian::set_factors(const Dense& loadings, std::span<const double> noise) {
  diagonal.assign(channels(), 0);
  degrees = 0;
  for (Index c = 0; c < channels(); ++c) {
    if (noise[c] <= 0) scale[c] = 0;
    if (scale[c] == 0) continue;
    diagonal[c] = 1 / noise[c];
    ++degrees;
  }
  const Dense weighed = loadings.scaled_columns(diagonal);
  Dense inner = row_products(weighed, loadings);
  // The margin keeps M positive definite through its cancellation.
  for (Index k = 0; k < inner.rows; ++k) inner(k, k) += 1 + least_gaussian_variance * inner(k, k);
  const Dense lower = cholesky(inner);
  explained = weighed.transposed();
  for (Index c = 0; c < channels(); ++c) solve_lower(lower, explained.row(c));
}

Gaussian marginal_gaussian(const Dense& sample) {
  Gaussian gaussian{std::vector<double>(sample.columns), std::vector<double>(sample.columns)};
  for (Index c = 0; c < sample.columns; ++c) {
    const std::vector<double> values = readings_of(sample, c);
    if (values.empty()) continue;
    const auto count = static_cast<double>(values.size());
    double offset = 0, variance = 0;
    for (const double value : values) offset += (value - values[0]) / count;
    for (const double value : values) variance += std::pow(value - values[0] - offset, 2) / count;
    gaussian.mean[c] = values[0] + offset;
    gaussian.scale[c] = std::isnormal(variance) ? std::sqrt(variance) : 0;
    gaussian.degrees += gaussian.scale[c] > 0;
  }
  return gaussian;
}

Gaps::Gaps(const Gaussian& gaussian)
    : gaussian_(gaussian),
      varying_(gaussian.channels() - std::ranges::count(gaussian.scale, 0.0)),
      standard_(gaussian.channels()) {}

bool Gaps::find_in(std::span<const double> row) {
  constexpr Index most_missing = max_covariance_channels;  // Their covariance is formed.
  missing_.clear();
  missing_constants_.clear();
  for (Index c = 0; c < gaussian_.channels(); ++c) {
    if (!std::isfinite(row[c]))
      (gaussian_.scale[c] > 0 ? missing_ : missing_constants_).push_back(c);
  }
  const Index count = std::ssize(missing_);
  if (count == varying_ || count > most_missing) return false;
  if (count > 0 && missing_ != factorised_) {
    Dense block(count, count);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j <= i; ++j) block(i, j) = gaussian_.entry(missing_[i], missing_[j]);
    }
    lower_ = cholesky(block);
    factorised_ = missing_;
  }
  return true;
}

Index Gaps::lost_degrees() const {
  Index lost = std::ssize(missing_);
  const Index repeats = varying_ - gaussian_.degrees;
  for (Index i = 0; i < std::ssize(missing_) && std::ssize(missing_) - lost < repeats; ++i)
    lost -= gaussian_.determines(lower_(i, i) * lower_(i, i));
  return std::min(lost, gaussian_.degrees - 1);
}

void Gaps::fill(std::span<double> row, Random* random) {
  for (const Index c : missing_constants_) row[c] = gaussian_.mean[c];
  if (missing_.empty()) return;
  gaussian_.standardise(row, standard_);
  const Dense& explained = gaussian_.explained;
  sources_.assign(explained.columns, 0);
  for (Index c = 0; c < explained.rows; ++c) add_scaled(sources_, standard_[c], explained.row(c));
  solution_.clear();
  for (const Index c : missing_) {
    solution_.push_back(explained.rows > 0 ? dot(explained.row(c), sources_)
                                           : -dot(gaussian_.precision.row(c), standard_));
  }
  solve_lower(lower_, solution_);
  if (random != nullptr) {
    for (double& value : solution_) value += random->normal();
  }
  solve_upper(lower_, solution_);
  for (std::size_t i = 0; i < missing_.size(); ++i)
    row[missing_[i]] = gaussian_.mean[missing_[i]] + gaussian_.scale[missing_[i]] * solution_[i];
}

Dense Gaps::precision_of(std::span<const Index> columns) const {
  const Index count = std::ssize(columns);
  Dense hidden(count, std::ssize(missing_));
  for (Index i = 0; i < count && !missing_.empty(); ++i) {
    for (Index m = 0; m < hidden.columns; ++m)
      hidden(i, m) = gaussian_.entry(columns[i], missing_[m]);
    solve_lower(lower_, hidden.row(i));
  }
  Dense block(count, count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      block(i, j) = block(j, i) =
          gaussian_.entry(columns[i], columns[j]) - dot(hidden.row(i), hidden.row(j));
    }
  }
  return block;
}

void Gaps::add_covariance(Dense& scatter) const {
  const Index count = std::ssize(missing_);
  std::vector<double> column;
  for (Index i = 0; i < count; ++i) {
    column.assign(count, 0);
    column[i] = 1;
    solve_lower(lower_, column);
    solve_upper(lower_, column);
    for (Index j = 0; j < count; ++j) scatter(missing_[i], missing_[j]) += column[j];
  }
}

}  // namespace eigenwatch
