// Copying chosen rows of streams that are already on the device.
#pragma once

#include "cuda/work.hpp"

namespace eigenwatch::cuda {

struct GatherTask {
  View source;
  const Index* rows;
  Index values;       ///< The chosen rows times the channels.
  void* destination;  ///< Packed row-major, in the source's precision.
};

/// A block per tuning::plain_values_per_block values.
cudaError_t gather_rows(const Work<GatherTask>& work, cudaStream_t stream);

}  // namespace eigenwatch::cuda
