// From scatter matrices to the packed, finite matrices that cuSOLVER takes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace eigenwatch::cuda {

struct KeptChannel {
  double weight;
  std::int64_t channel;
};

struct StandardiseTask {
  const double* scatter;
  const KeptChannel* kept;
  int channels;
  double scale;  ///< Multiplies every entry.
};

/// A block per task, each of which keeps `size` channels. One NaN can fail a whole batch of the
/// solver, so a matrix that is not finite becomes the identity and is marked in `refused`.
cudaError_t standardise(const StandardiseTask* tasks, int count, int size, double* matrices,
                        int* refused, cudaStream_t stream);

}  // namespace eigenwatch::cuda
