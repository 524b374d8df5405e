// The charts of an ICA model, after Lee, Yoo and Lee (2004): i2 sums the squares of the dominant
// sources, those with the longest unmixing rows; ie2 sums the rest; spe is what the dominant ones
// leave unexplained.
#pragma once

#include "methods/fastica.hpp"

namespace eigenwatch {

/// One entry per stream, which is empty where the stream failed or where the sources span just the
/// leading principal components: the charts are then PCA's own.
std::vector<Charts> ica_charts(Backend& backend, const Results<Decomposition>& decompositions,
                               const Results<Separation>& separations);

/// The same charts for another decomposition of the stream, whose axes lie a little differently.
Charts realigned(const Charts& charts, const Pca& from, const Pca& to);

}  // namespace eigenwatch
