// Every failure of CUDA or its libraries becomes a DeviceError.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

namespace eigenwatch::cuda {

/// `doing` completes "CUDA failed while ...".
void check(cudaError_t error, const char* doing);
void check(cublasStatus_t status, const char* doing);
void check(cusolverStatus_t status, const char* doing);

}  // namespace eigenwatch::cuda
