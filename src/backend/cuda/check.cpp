#include "backend/cuda/check.hpp"

#include <string>

#include "backend/backend.hpp"

namespace eigenwatch::cuda {
namespace {

[[noreturn]] void fail(bool out_of_memory, const char* library, const char* doing,
                       const std::string& cause) {
  // The runtime remembers the error, and Thrust would take it for its own.
  cudaGetLastError();
  const std::string failed = std::string(library) + " failed while " + doing + ": ";
  if (!out_of_memory) throw DeviceError(Status::device_error, failed + cause);
  throw DeviceError(Status::out_of_memory,
                    failed + "out of memory; set a smaller memory budget, or use the CPU");
}

}  // namespace

void check(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return;
  fail(error == cudaErrorMemoryAllocation, "CUDA", doing, cudaGetErrorString(error));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED, "cuBLAS", doing, "status " + std::to_string(status));
}

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED, "cuSOLVER", doing,
       "status " + std::to_string(status));
}

}  // namespace eigenwatch::cuda
