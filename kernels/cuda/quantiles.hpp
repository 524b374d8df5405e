// Quantiles of many ranges of statistics: write their keys, sort them all, and read off the ranks.
#pragma once

#include <array>

#include "common/verdict.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

/// One range of rows. Its keys are statistic_count segments of `rows` each, from `first_key` on,
/// and the ranges of a work list lie in its order.
struct KeysTask {
  std::array<void*, statistic_count> statistics;
  Index rows;
  Index first_key;
};

struct QuantileTask {
  Index rows;
  Index first_key;
  double probability;
};

/// A block per tuning::plain_values_per_block rows.
cudaError_t write_keys(const Work<KeysTask>& work, Precision precision, void* keys,
                       cudaStream_t stream);

/// Writes statistic_count values per task: NaN where its range has only gaps.
cudaError_t read_quantiles(const QuantileTask* tasks, Index count, Precision precision,
                           const void* sorted_keys, double* quantiles, cudaStream_t stream);

}  // namespace eigenwatch::cuda
