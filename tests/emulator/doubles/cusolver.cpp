// cuSOLVER's symmetric eigensolvers in float64, computed by LAPACK. They are as awkward as the
// real ones are reported to be: they block, a NaN fails the whole call, signs are arbitrary, and
// a batch needs a large workspace and has a cap.
#include <cusolverDn.h>
#include <lapack.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <random>
#include <string_view>
#include <vector>

#include "emulator/doubles/library_handle.hpp"

using namespace eigenwatch::emulator;

struct cusolverDnContext : LibraryHandle {};
struct cusolverDnParams : Resource {};

namespace {

constexpr std::int64_t largest_batch = 16'000;
constexpr std::size_t host_workspace_bytes = 512;

struct Problem {
  cusolverEigMode_t job;
  cublasFillMode_t triangle;
  double* matrices;
  std::int64_t size;
  std::int64_t leading;
  std::int64_t count;

  double* matrix(std::int64_t index) const { return matrices + index * size * leading; }
  std::size_t device_workspace_bytes() const {
    return count * ((1 << 20) + 2 * size * size * sizeof(double));
  }
  bool acceptable() const {
    return size >= 1 && leading >= size && count >= 1 && count <= largest_batch &&
           size * leading * count <= INT_MAX;
  }
};

Problem make_problem(cusolverEigMode_t job, cublasFillMode_t triangle, std::int64_t n, void* a,
                     std::int64_t lda, std::int64_t count,
                     std::initializer_list<cudaDataType> types) {
  for (const cudaDataType type : types) {
    if (type != CUDA_R_64F) fault("eigenproblems of data type %d are not emulated", type);
  }
  return {job, triangle, static_cast<double*>(a), n, lda, count};
}

bool is_finite(const Problem& problem) {
  const bool lower = problem.triangle == CUBLAS_FILL_MODE_LOWER;
  for (std::int64_t i = 0; i < problem.count; ++i) {
    for (std::int64_t j = 0; j < problem.size; ++j) {
      const double* const column = problem.matrix(i) + j * problem.leading;
      if (!std::all_of(column + (lower ? j : 0), column + (lower ? problem.size : j + 1),
                       [](double value) { return std::isfinite(value); })) {
        return false;
      }
    }
  }
  return true;
}

// Seeded by the eigenvalues, so that an identical call still repeats its bits.
void scramble_signs(const Problem& problem, double* vectors, const double* values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values),
                               problem.size * sizeof(double));
  std::minstd_rand random(std::hash<std::string_view>{}(bytes));
  for (std::int64_t j = 0; j < problem.size; ++j) {
    double* const column = vectors + j * problem.leading;
    if (random() % 2 == 1) std::transform(column, column + problem.size, column, std::negate{});
  }
}

void solve(const Problem& problem, double* values, int* info) {
  const char job = problem.job == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N';
  const char triangle = problem.triangle == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
  const int n = problem.size;
  const int leading = problem.leading;
  const int reals = 1 + 6 * n + 2 * n * n;
  const int integers = 3 + 5 * n;
  std::vector<double> real_work(reals);
  std::vector<int> integer_work(integers);
  for (std::int64_t i = 0; i < problem.count; ++i) {
    LAPACK_dsyevd(&job, &triangle, &n, problem.matrix(i), &leading, values + i * n,
                  real_work.data(), &reals, integer_work.data(), &integers, info + i);
    scramble_signs(problem, problem.matrix(i), values + i * n);
  }
}

}  // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return library_call(CUSOLVER_STATUS_ALLOC_FAILED, [&] {
    *handle = new cusolverDnContext;
    return CUSOLVER_STATUS_SUCCESS;
  });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  const auto lock = lock_machine();
  delete handle;
  return library_call(CUSOLVER_STATUS_INTERNAL_ERROR, [] { return CUSOLVER_STATUS_SUCCESS; });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
  return library_call(CUSOLVER_STATUS_INTERNAL_ERROR, [&] {
    handle->stream = streamId;
    return CUSOLVER_STATUS_SUCCESS;
  });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  return library_call(CUSOLVER_STATUS_ALLOC_FAILED, [&] {
    *params = new cusolverDnParams;
    return CUSOLVER_STATUS_SUCCESS;
  });
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  const auto lock = lock_machine();
  delete params;
  return library_call(CUSOLVER_STATUS_INTERNAL_ERROR, [] { return CUSOLVER_STATUS_SUCCESS; });
}

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(
    cusolverDnHandle_t /*handle*/, cusolverDnParams_t /*params*/, cusolverEigMode_t jobz,
    cublasFillMode_t uplo, int64_t n, cudaDataType dataTypeA, const void* /*A*/, int64_t lda,
    cudaDataType dataTypeW, const void* /*W*/, cudaDataType computeType,
    size_t* workspaceInBytesOnDevice, size_t* workspaceInBytesOnHost, int64_t batchSize) {
  return library_call(CUSOLVER_STATUS_INTERNAL_ERROR, [&] {
    const Problem problem =
        make_problem(jobz, uplo, n, nullptr, lda, batchSize, {dataTypeA, dataTypeW, computeType});
    if (!problem.acceptable()) return CUSOLVER_STATUS_INVALID_VALUE;
    *workspaceInBytesOnDevice = problem.device_workspace_bytes();
    *workspaceInBytesOnHost = host_workspace_bytes;
    return CUSOLVER_STATUS_SUCCESS;
  });
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                        cusolverEigMode_t jobz, cublasFillMode_t uplo, int64_t n,
                                        cudaDataType dataTypeA, void* A, int64_t lda,
                                        cudaDataType dataTypeW, void* W, cudaDataType computeType,
                                        void* bufferOnDevice, size_t workspaceInBytesOnDevice,
                                        void* bufferOnHost, size_t workspaceInBytesOnHost,
                                        int* info, int64_t batchSize) {
  return library_call(CUSOLVER_STATUS_EXECUTION_FAILED, [&] {
    const Problem problem =
        make_problem(jobz, uplo, n, A, lda, batchSize, {dataTypeA, dataTypeW, computeType});
    if (!problem.acceptable() || workspaceInBytesOnDevice < problem.device_workspace_bytes() ||
        workspaceInBytesOnHost < host_workspace_bytes) {
      return CUSOLVER_STATUS_INVALID_VALUE;
    }
    const int device = handle->device;
    require_on_device(device, problem.matrices, batchSize * n * lda, "the eigensolver's A");
    require_on_device(device, static_cast<double*>(W), batchSize * n, "the eigensolver's W");
    require_on_device(device, info, batchSize, "the eigensolver's info");
    require_on_device(device, static_cast<char*>(bufferOnDevice), workspaceInBytesOnDevice,
                      "the eigensolver's workspace");
    std::memset(bufferOnHost, 0xff, host_workspace_bytes);

    // It waits for earlier work, yet its own results still need a synchronise.
    const DeviceAccess access(device);
    handle->queue().finish();
    if (!is_finite(problem)) return CUSOLVER_STATUS_INTERNAL_ERROR;
    handle->submit([=] {
      std::memset(bufferOnDevice, 0xff, batchSize * n * n * sizeof(double));
      solve(problem, static_cast<double*>(W), info);
    });
    return CUSOLVER_STATUS_SUCCESS;
  });
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             cusolverEigMode_t jobz, cublasFillMode_t uplo,
                                             int64_t n, cudaDataType dataTypeA, const void* A,
                                             int64_t lda, cudaDataType dataTypeW, const void* W,
                                             cudaDataType computeType,
                                             size_t* workspaceInBytesOnDevice,
                                             size_t* workspaceInBytesOnHost) {
  return cusolverDnXsyevBatched_bufferSize(handle, params, jobz, uplo, n, dataTypeA, A, lda,
                                           dataTypeW, W, computeType, workspaceInBytesOnDevice,
                                           workspaceInBytesOnHost, 1);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  cusolverEigMode_t jobz, cublasFillMode_t uplo, int64_t n,
                                  cudaDataType dataTypeA, void* A, int64_t lda,
                                  cudaDataType dataTypeW, void* W, cudaDataType computeType,
                                  void* bufferOnDevice, size_t workspaceInBytesOnDevice,
                                  void* bufferOnHost, size_t workspaceInBytesOnHost, int* info) {
  return cusolverDnXsyevBatched(handle, params, jobz, uplo, n, dataTypeA, A, lda, dataTypeW, W,
                                computeType, bufferOnDevice, workspaceInBytesOnDevice, bufferOnHost,
                                workspaceInBytesOnHost, info, 1);
}
