#include "backend/cuda/eigensolver.hpp"

#include <algorithm>
#include <limits>

#include "backend/cuda/check.hpp"
#include "backend/cuda/library_function.hpp"
#include "cuda/tuning.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {
namespace {

struct Cusolver {
  EW_LIBRARY_FUNCTION(Library::cusolver, create, cusolverDnCreate);
  EW_LIBRARY_FUNCTION(Library::cusolver, destroy, cusolverDnDestroy);
  EW_LIBRARY_FUNCTION(Library::cusolver, set_stream, cusolverDnSetStream);
  EW_LIBRARY_FUNCTION(Library::cusolver, create_parameters, cusolverDnCreateParams);
  EW_LIBRARY_FUNCTION(Library::cusolver, destroy_parameters, cusolverDnDestroyParams);
  EW_LIBRARY_FUNCTION(Library::cusolver, size_one, cusolverDnXsyevd_bufferSize);
  EW_LIBRARY_FUNCTION(Library::cusolver, solve_one, cusolverDnXsyevd);
  EW_LIBRARY_FUNCTION(Library::cusolver, size_many, cusolverDnXsyevBatched_bufferSize);
  EW_LIBRARY_FUNCTION(Library::cusolver, solve_many, cusolverDnXsyevBatched);
};

const Cusolver& cusolver() {
  static const Cusolver functions;
  return functions;
}

bool solved_alone(const EigenBatch& batch) { return batch.size > tuning::eigen_batched_size; }

/// Calls `one` or `many`, which differ only in that the latter also takes the count.
template <class One, class Many, class... Arguments>
cusolverStatus_t call(One one, Many many, cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                      const EigenBatch& batch, Arguments... arguments) {
  const auto with = [&](auto function, auto... count) {
    return function(handle, parameters, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
                    batch.size, CUDA_R_64F, batch.matrices, batch.size, CUDA_R_64F, batch.values,
                    CUDA_R_64F, arguments..., count...);
  };
  return solved_alone(batch) ? with(one) : with(many, batch.count);
}

}  // namespace

Eigensolver::Eigensolver(cudaStream_t stream, Index workspace_bytes)
    : stream_(stream), workspace_bytes_(workspace_bytes) {
  cusolverDnHandle_t handle = nullptr;
  check(cusolver().create(&handle), "starting");
  handle_.reset(handle);
  check(cusolver().set_stream(handle, stream), "choosing its stream");
  cusolverDnParams_t parameters = nullptr;
  check(cusolver().create_parameters(&parameters), "creating its parameters");
  parameters_.reset(parameters);
}

cusolverStatus_t Eigensolver::destroy(cusolverDnHandle_t handle) {
  return cusolver().destroy(handle);
}

cusolverStatus_t Eigensolver::destroy_parameters(cusolverDnParams_t parameters) {
  return cusolver().destroy_parameters(parameters);
}

void Eigensolver::solve(const EigenBatch& batch, Arena& arena) {
  const Index size = batch.size;
  const Chunks calls = Chunks::of_at_most(matrices_per_call(batch), batch.count);
  for (Index c = 0; c < calls.count(); ++c) {
    const auto [first, count] = calls[c];
    solve_in_one_call({size, count, batch.matrices + first * size * size,
                       batch.values + first * size, batch.failed + first},
                      arena);
  }
}

Index Eigensolver::matrices_per_call(EigenBatch batch) const {
  if (solved_alone(batch)) return 1;
  const Index addressable = std::numeric_limits<int>::max() / (batch.size * batch.size);
  batch.count = std::min({batch.count, tuning::eigen_batch, addressable});
  while (batch.count > 1 && static_cast<Index>(workspace_for(batch).on_device) > workspace_bytes_) {
    batch.count = divide_up(batch.count, 2);
  }
  return batch.count;
}

Eigensolver::Workspace Eigensolver::workspace_for(const EigenBatch& batch) const {
  Workspace needed;
  check(call(cusolver().size_one, cusolver().size_many, handle_.get(), parameters_.get(), batch,
             &needed.on_device, &needed.on_host),
        "sizing its workspace");
  return needed;
}

void Eigensolver::solve_in_one_call(const EigenBatch& batch, Arena& arena) {
  const Workspace needed = workspace_for(batch);
  if (needed.on_host > 0) {
    // The stream orders the use of device memory only: the last call may still be using this.
    check(cudaStreamSynchronize(stream_), "waiting for the eigensolver");
    host_workspace_.resize(std::max(host_workspace_.size(), needed.on_host));
  }
  const Arena::Scope scope(arena);
  check(call(cusolver().solve_one, cusolver().solve_many, handle_.get(), parameters_.get(), batch,
             arena.allocate(static_cast<Index>(needed.on_device)), needed.on_device,
             host_workspace_.data(), needed.on_host, batch.failed),
        "solving eigenproblems");
}

}  // namespace eigenwatch::cuda
