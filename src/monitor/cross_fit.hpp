// Alarm limits from the training rows themselves. A model flatters the rows that it was fitted to,
// so each fifth of them is also scored by a model of the rest, which measures by how much.
#pragma once

#include "methods/pca.hpp"

namespace eigenwatch {

inline constexpr Index fold_count = 5;

/// The fewest complete rows from which a stream with this many varying channels can be
/// cross-fitted.
Index least_cross_fit_rows(Index channels);

/// One entry per stream, each decomposed in fold_count parts; zeros where the model has failed.
std::vector<PerStatistic> cross_fit_limits(Backend& backend, std::span<const Stream> streams,
                                           const Results<Decomposition>& decompositions,
                                           const Results<Model>& models);

}  // namespace eigenwatch
