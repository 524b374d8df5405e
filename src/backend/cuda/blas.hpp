// Batched matrix products by cuBLAS. A handle that keeps to one stream repeats its bits, and in its
// default mode never rounds to TF32.
#pragma once

#include <cublas_v2.h>

#include "backend/cuda/resources.hpp"

namespace eigenwatch::cuda {

/// One column-major matrix per product.
struct Matrices {
  void* const* pointers;  ///< In device memory, each aligned to 16 bytes.
  int pitch;
  cublasOperation_t operation = CUBLAS_OP_N;

  Matrices transposed() const { return {pointers, pitch, CUBLAS_OP_T}; }
};

struct ProductShape {
  Precision precision;
  int count;
  int rows;
  int columns;
  int inner;
};

class Blas {
 public:
  explicit Blas(cudaStream_t stream);

  /// Queues result = left right.
  void multiply(const ProductShape& shape, const Matrices& left, const Matrices& right,
                const Matrices& result) const;

 private:
  static cublasStatus_t destroy(cublasHandle_t handle);

  Owned<cublasHandle_t, destroy> handle_;
};

}  // namespace eigenwatch::cuda
