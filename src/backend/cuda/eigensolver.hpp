// Symmetric eigenproblems by cuSOLVER.
#pragma once

#include <cusolverDn.h>

#include <vector>

#include "backend/cuda/arena.hpp"

namespace eigenwatch::cuda {

/// Finite matrices of one size, packed in device memory.
struct EigenBatch {
  Index size;
  Index count;
  double* matrices;  ///< Each is replaced by its eigenvectors, one after another.
  double* values;    ///< Ascending, `size` per matrix.
  int* failed;       ///< Non-zero where the solver did not converge.
};

class Eigensolver {
 public:
  Eigensolver(cudaStream_t stream, Index workspace_bytes);

  /// Takes a batch of any count, in as many calls as cuSOLVER's limits and the workspace need.
  void solve(const EigenBatch& batch, Arena& arena);

 private:
  struct Workspace {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
  };

  static cusolverStatus_t destroy(cusolverDnHandle_t handle);
  static cusolverStatus_t destroy_parameters(cusolverDnParams_t parameters);

  Index matrices_per_call(EigenBatch batch) const;
  Workspace workspace_for(const EigenBatch& batch) const;
  void solve_in_one_call(const EigenBatch& batch, Arena& arena);

  cudaStream_t stream_;
  Index workspace_bytes_;
  std::vector<std::byte> host_workspace_;
  Owned<cusolverDnHandle_t, destroy> handle_;
  Owned<cusolverDnParams_t, destroy_parameters> parameters_;
};

}  // namespace eigenwatch::cuda
