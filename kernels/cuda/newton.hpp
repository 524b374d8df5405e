// FastICA between two passes, with one block per stream.
#pragma once

#include "common/ica_state.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

struct NewtonTask {
  int size;
  double* sums;  ///< As SumsLayout says.
  double* state;
  IcaProgress* progress;
  double* work;  ///< Null for a narrow stream, which works in shared memory.
};

/// Runs newton_step() for each task that has not retired. All have the same fused_width().
cudaError_t take_newton_steps(const Work<NewtonTask>& work, int width, const IcaSettings& settings,
                              cudaStream_t stream);

}  // namespace eigenwatch::cuda
