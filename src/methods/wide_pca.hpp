// PCA where the rows are few beside the channels, or where only a few components are wanted.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

/// Whether iterating for the leading components beats finding them all.
bool suits_top_k(Index rows, Index channels, const PcaOptions& options);

/// `wholes` is empty, or has for each training the decomposition of all the rows of which it is a
/// fold. The fold then keeps that one's count of components and its shrinkage.
Results<Pca> wide_pca(Backend& backend, std::span<const Training> trainings,
                      const PcaOptions& options, std::span<const Pca* const> wholes = {});

/// Gives Ledoit and Wolf's shrinkage to the decompositions that have all their components.
void add_shrinkage(Backend& backend, std::span<const Training> trainings, const PcaOptions& options,
                   Results<Pca>& results);

/// Of any Pca: the sum of all its eigenvalues, and the mean of those that do not lead, or 0.
double total_variance(const Pca& pca);
double minor_variance(const Pca& pca);

}  // namespace eigenwatch
