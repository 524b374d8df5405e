// How many principal components lead.
#pragma once

#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// `pca` may list only its largest eigenvalues; `total` is the sum of them all.
Index choose_components(const Pca& pca, double total, const PcaOptions& options);

}  // namespace eigenwatch
