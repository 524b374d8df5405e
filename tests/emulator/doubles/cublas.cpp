// cuBLAS, computed by OpenBLAS. Scalars are read from the host during the call.
#include <cblas.h>
#include <cublas_v2.h>

#include "emulator/doubles/library_handle.hpp"

using namespace eigenwatch::emulator;

struct cublasContext : LibraryHandle {};

namespace {

template <class T>
struct Blas;

template <>
struct Blas<float> {
  static constexpr auto gemm = cblas_sgemm;
  static constexpr auto syrk = cblas_ssyrk;
};

template <>
struct Blas<double> {
  static constexpr auto gemm = cblas_dgemm;
  static constexpr auto syrk = cblas_dsyrk;
};

CBLAS_TRANSPOSE to_cblas(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

/// The stored matrices, given their shape after `operation`.
template <class T>
Matrices<const T> operand(cublasOperation_t operation, const T* data, int rows, int columns,
                          int leading, std::int64_t stride = 0) {
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  return {data, rows, columns, leading, stride};
}

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                    int k, T alpha, Matrices<const T> a, Matrices<const T> b, T beta, Matrices<T> c,
                    int count) {
  return library_call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    if (!a.well_formed() || !b.well_formed() || !c.well_formed() || count < 0) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
    a.require_on_device(count, "gemm's A");
    b.require_on_device(count, "gemm's B");
    c.require_on_device(count, "gemm's C");
    handle->submit([=] {
      for (int i = 0; i < count; ++i) {
        Blas<T>::gemm(CblasColMajor, to_cblas(transa), to_cblas(transb), c.rows, c.columns, k,
                      alpha, a[i], a.leading, b[i], b.leading, beta, c[i], c.leading);
      }
    });
    return CUBLAS_STATUS_SUCCESS;
  });
}

template <class T>
cublasStatus_t syrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, int k,
                    T alpha, Matrices<const T> a, T beta, Matrices<T> c) {
  return library_call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    if (!a.well_formed() || !c.well_formed()) return CUBLAS_STATUS_INVALID_VALUE;
    a.require_on_device(1, "syrk's A");
    c.require_on_device(1, "syrk's C");
    handle->submit([=] {
      Blas<T>::syrk(CblasColMajor, uplo == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper,
                    to_cblas(trans), c.rows, k, alpha, a.data, a.leading, beta, c.data, c.leading);
    });
    return CUBLAS_STATUS_SUCCESS;
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return library_call(CUBLAS_STATUS_ALLOC_FAILED, [&] {
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const auto lock = lock_machine();
  delete handle;
  return library_call(CUBLAS_STATUS_INTERNAL_ERROR, [] { return CUBLAS_STATUS_SUCCESS; });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  return library_call(CUBLAS_STATUS_INTERNAL_ERROR, [&] {
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float* alpha,
                           const float* A, int lda, const float* B, int ldb, const float* beta,
                           float* C, int ldc) {
  return gemm(handle, transa, transb, k, *alpha, operand(transa, A, m, k, lda),
              operand(transb, B, k, n, ldb), *beta, {C, m, n, ldc}, 1);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const float* alpha, const float* A, int lda,
                                         long long strideA, const float* B, int ldb,
                                         long long strideB, const float* beta, float* C, int ldc,
                                         long long strideC, int batchCount) {
  return gemm(handle, transa, transb, k, *alpha, operand(transa, A, m, k, lda, strideA),
              operand(transb, B, k, n, ldb, strideB), *beta, {C, m, n, ldc, strideC}, batchCount);
}

cublasStatus_t cublasSsyrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,
                           int n, int k, const float* alpha, const float* A, int lda,
                           const float* beta, float* C, int ldc) {
  return syrk(handle, uplo, trans, k, *alpha, operand(trans, A, n, k, lda), *beta, {C, n, n, ldc});
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const double* alpha,
                           const double* A, int lda, const double* B, int ldb, const double* beta,
                           double* C, int ldc) {
  return gemm(handle, transa, transb, k, *alpha, operand(transa, A, m, k, lda),
              operand(transb, B, k, n, ldb), *beta, {C, m, n, ldc}, 1);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const double* alpha, const double* A, int lda,
                                         long long strideA, const double* B, int ldb,
                                         long long strideB, const double* beta, double* C, int ldc,
                                         long long strideC, int batchCount) {
  return gemm(handle, transa, transb, k, *alpha, operand(transa, A, m, k, lda, strideA),
              operand(transb, B, k, n, ldb, strideB), *beta, {C, m, n, ldc, strideC}, batchCount);
}

cublasStatus_t cublasDsyrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,
                           int n, int k, const double* alpha, const double* A, int lda,
                           const double* beta, double* C, int ldc) {
  return syrk(handle, uplo, trans, k, *alpha, operand(trans, A, n, k, lda), *beta, {C, n, n, ldc});
}
