#include "linear.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backend/cpu/eigen.hpp"
#include "core/precision.hpp"
#include "methods/factor_rule.hpp"
#include "methods/pca.hpp"
#include "methods/wide_pca.hpp"

namespace eigenwatch::python {
namespace {

/// Both matrices are components by channels.
Ica affine_maps(const std::vector<double>& mean, const Dense& there, const Dense& back) {
  return {mean, there.values, back.transposed().values, there.rows};
}

Dense first_components(const Pca& pca, Index count) {
  const auto first = pca.components.begin();
  return {count, pca.channels(), {first, first + count * pca.channels()}};
}

/// Adds unit rows that are orthogonal to the others, each from the channel that those cover least.
void extend_basis(Dense& basis, Index count) {
  std::vector<double> covered(basis.columns);
  for (Index k = 0; k < count; ++k) {
    if (k == basis.rows) {
      std::vector<double> row(basis.columns);
      row[std::ranges::min_element(covered) - covered.begin()] = 1;
      for (Index j = 0; j < k; ++j) add_scaled(row, -dot(row, basis.row(j)), basis.row(j));
      normalise(row);
      basis.values.insert(basis.values.end(), row.begin(), row.end());
      ++basis.rows;
    }
    for (Index c = 0; c < basis.columns; ++c) covered[c] += basis(k, c) * basis(k, c);
  }
}

Spectrum spectrum_of(const Dense& symmetric) {
  Spectrum spectrum = cpu::solve({symmetric.values.data(), std::vector(symmetric.rows, 1.0)});
  if (spectrum.values.empty())
    throw Error(Status::numerical_error, "the eigensolver did not converge");
  return spectrum;
}

struct Whitening {
  Dense rows;
  double log_determinant = 0;  ///< Of the covariance.
};

/// By way of the correlations, so that units do not matter. Directions without variance drop out.
Whitening whitening_of(const Factors& gaussian) {
  const Dense covariance = covariance_of(gaussian);
  std::vector<double> weights(covariance.rows);
  double logs = 0;
  for (Index c = 0; c < covariance.rows; ++c) {
    if (covariance(c, c) <= 0) continue;
    weights[c] = 1 / std::sqrt(covariance(c, c));
    logs += std::log(covariance(c, c));
  }
  Spectrum spectrum = spectrum_of(covariance.scaled_columns(weights).scaled_rows(weights, 1));
  const double floor = 16 * epsilon(Precision::float64) * spectrum.values.front();
  std::erase_if(spectrum.values, [&](double value) { return value <= floor; });
  const Index rank = std::ssize(spectrum.values);
  spectrum.vectors.resize(rank * covariance.rows);
  for (const double value : spectrum.values) logs += std::log(value);
  return {Dense(rank, covariance.rows, spectrum.vectors)
              .scaled_rows(spectrum.values, -0.5)
              .scaled_columns(weights),
          logs};
}

}  // namespace

Ica way_back(const Pca& pca) {
  Dense back = first_components(pca, pca.n_components).scaled_columns(pca.scale);
  if (!pca.column_order.empty()) back = back.pick_rows(pca.column_order);
  return affine_maps(pca.mean, Dense(back.rows, back.columns), back);
}

Ica way_back(const Factors& factors) {
  const Dense back = signatures_of(factors).scaled_columns(factors.scale);
  return affine_maps(factors.mean, Dense(back.rows, back.columns), back);
}

Axes axes_of(const Pca& pca, Index count, bool whiten) {
  const Index most = std::min(pca.rows, pca.channels());
  if (count < 1 || count > most) throw std::invalid_argument("there are not so many components");
  Axes axes{first_components(pca, std::min(count, std::ssize(pca.eigenvalues))), pca.eigenvalues};
  extend_basis(axes.components, count);
  axes.variances.resize(count);

  const double total = total_variance(pca);
  const double rest = total - std::reduce(axes.variances.begin(), axes.variances.end());
  axes.noise = count < most ? std::max(rest, 0.0) / static_cast<double>(most - count) : 0;
  std::vector<double> floored, signals;
  for (const double variance : axes.variances) {
    axes.shares.push_back(variance / total);
    axes.singular_values.push_back(std::sqrt(variance * static_cast<double>(pca.rows - 1)));
    floored.push_back(std::max(variance, pca.eigenvalue_floor));
    signals.push_back(std::max(variance - axes.noise, 0.0));
  }
  const double power = whiten ? 0.5 : 0;
  axes.maps = affine_maps(pca.mean, axes.components.scaled_rows(floored, -power),
                          axes.components.scaled_rows(floored, power));
  axes.gaussian = {.mean = pca.mean,
                   .signatures = axes.components.scaled_rows(signals, 0.5).values,
                   .noise = std::vector(pca.channels(), axes.noise),
                   .n_components = count};
  return axes;
}

Factors in_canonical_rotation(Factors factors) {
  std::vector<double> weights = factors.noise;
  for (double& weight : weights) weight = weight > 0 ? 1 / weight : 0;
  const Dense signatures = signatures_of(factors);
  const Spectrum spectrum =
      spectrum_of(row_products(signatures.scaled_columns(weights), signatures));
  Dense rotated = Dense(signatures.rows, signatures.rows, spectrum.vectors) * signatures;
  for (Index k = 0; k < rotated.rows; ++k) {
    const double sign = leading_sign(rotated.row(k));
    for (double& value : rotated.row(k)) value *= sign;
  }
  factors.signatures = std::move(rotated.values);
  return factors;
}

Dense covariance_of(const Factors& gaussian) {
  const Dense signatures = signatures_of(gaussian);
  Dense covariance = signatures.transposed() * signatures;
  for (Index c = 0; c < covariance.rows; ++c) covariance(c, c) += gaussian.noise[c];
  return covariance;
}

Dense precision_matrix_of(const Factors& gaussian) {
  const Dense whitening = whitening_of(gaussian).rows;
  return whitening.transposed() * whitening;
}

Results<Matrix> log_density(const Engine& engine, const Factors& gaussian, const Fleet& fleet) {
  const auto [rows, log_determinant] = whitening_of(gaussian);
  const double constant =
      log_determinant + static_cast<double>(rows.rows) * std::log(2 * std::numbers::pi);
  Results<Matrix> results =
      engine.transform(affine_maps(gaussian.mean, rows, Dense(rows.rows, rows.columns)), fleet);
  for (Result<Matrix>& result : results) {
    if (!result.ok()) continue;
    const Matrix white = result.value();
    result.value() = Matrix::uninitialised(white.values.precision(), white.rows, 1);
    with_type(white.values.precision(), [&]<class T>(T) {
      const T* row = static_cast<const T*>(white.values.data());
      T* densities = static_cast<T*>(result.value().values.data());
      for (Index r = 0; r < white.rows; ++r, row += white.columns)
        densities[r] =
            static_cast<T>(-std::inner_product(row, row + white.columns, row, constant) / 2);
    });
  }
  return results;
}

}  // namespace eigenwatch::python
