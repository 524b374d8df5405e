// Decompositions as plain linear and Gaussian models: the way back from components to channels,
// and the quantities that scikit-learn's estimators report.
#pragma once

#include "eigenwatch/engine.hpp"
#include "methods/dense.hpp"

namespace eigenwatch::python {

/// An Ica is any pair of affine maps. These serve Engine::inverse_transform alone.
Ica way_back(const Pca& pca);
Ica way_back(const Factors& factors);

/// The first components of an unscaled Pca, continued with directions that have no variance.
struct Axes {
  Dense components;
  std::vector<double> variances;
  std::vector<double> shares;  ///< Of the total variance.
  std::vector<double> singular_values;
  double noise = 0;  ///< The mean of the other variances, of as many as the rows allow.
  Ica maps;          ///< To the components, whitened or not, and back.
  Factors gaussian;  ///< Probabilistic PCA (Tipping and Bishop 1999).
};
Axes axes_of(const Pca& pca, Index count, bool whiten);

/// The same factor analysis, rotated so that the factors are uncorrelated given a row.
Factors in_canonical_rotation(Factors factors);

/// Of rows that are standard normal sources times the signatures, plus the noise.
Dense covariance_of(const Factors& gaussian);
Dense precision_matrix_of(const Factors& gaussian);
/// One column. Channels that have no variance take no part.
Results<Matrix> log_density(const Engine& engine, const Factors& gaussian, const Fleet& fleet);

}  // namespace eigenwatch::python
