// Each channel's mean, scatter and least value, per panel.
#pragma once

#include "cuda/panels.hpp"

namespace eigenwatch::cuda {

/// A panel's results are rows of `width` doubles; the count is the first entry of its row.
enum MarginalRow { count_row, mean_row, scatter_row, least_row, marginal_rows };

/// The stack is in float64, about an origin of zeros, with its gaps zeroed.
cudaError_t sum_marginals(const PanelStack& stack, double* results, cudaStream_t stream);

}  // namespace eigenwatch::cuda
