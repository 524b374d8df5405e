#include "backend/cuda/blas.hpp"

#include "backend/cuda/check.hpp"
#include "backend/cuda/library_function.hpp"

namespace eigenwatch::cuda {
namespace {

struct Cublas {
  EW_LIBRARY_FUNCTION(Library::cublas, create, cublasCreate_v2);
  EW_LIBRARY_FUNCTION(Library::cublas, destroy, cublasDestroy_v2);
  EW_LIBRARY_FUNCTION(Library::cublas, set_stream, cublasSetStream_v2);
  EW_LIBRARY_FUNCTION(Library::cublas, multiply_floats, cublasSgemmBatched);
  EW_LIBRARY_FUNCTION(Library::cublas, multiply_doubles, cublasDgemmBatched);
};

const Cublas& cublas() {
  static const Cublas functions;
  return functions;
}

}  // namespace

Blas::Blas(cudaStream_t stream) {
  cublasHandle_t handle = nullptr;
  check(cublas().create(&handle), "starting");
  handle_.reset(handle);
  check(cublas().set_stream(handle, stream), "choosing its stream");
}

cublasStatus_t Blas::destroy(cublasHandle_t handle) { return cublas().destroy(handle); }

void Blas::multiply(const ProductShape& shape, const Matrices& left, const Matrices& right,
                    const Matrices& result) const {
  const auto call = [&]<class T>(auto function, T one) {
    const T zero = 0;
    const auto typed = [](const Matrices& m) { return reinterpret_cast<T* const*>(m.pointers); };
    return function(handle_.get(), left.operation, right.operation, shape.rows, shape.columns,
                    shape.inner, &one, typed(left), left.pitch, typed(right), right.pitch, &zero,
                    typed(result), result.pitch, shape.count);
  };
  check(shape.precision == Precision::float32 ? call(cublas().multiply_floats, 1.0F)
                                              : call(cublas().multiply_doubles, 1.0),
        "multiplying matrices");
}

}  // namespace eigenwatch::cuda
