#include "workload.hpp"

#include <cstdio>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/precision.hpp"
#include "core/random.hpp"

#ifdef EIGENWATCH_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace eigenwatch::benchmarks {

Shape Shape::parse(const std::string& text) {
  Shape shape;
  int bits = 0, length = 0;
  std::sscanf(text.c_str(), "%ldx%ldx%ld:float%d%n", &shape.streams, &shape.rows, &shape.channels,
              &bits, &length);
  if (length != std::ssize(text) || (bits != 32 && bits != 64) || shape.bytes() <= 0) {
    throw std::invalid_argument("a shape looks like 2000x4096x16:float32, not " + text);
  }
  shape.precision = bits == 32 ? Precision::float32 : Precision::float64;
  return shape;
}

Values sensor_fleet(const Shape& shape) {
  constexpr Index factors = 3;
  const Index d = shape.channels;
  Values values(shape.precision, shape.streams * shape.rows * d);
  with_type(shape.precision, [&]<class T>(T) {
    parallel_for(shape.streams, [&](Index stream) {
      Random random(stream);
      const auto draw = [&] { return random.uniform() - 0.5; };
      std::vector<double> loadings(factors * d);
      for (double& loading : loadings) loading = 3 * draw();
      T* value = static_cast<T*>(values.data()) + stream * shape.rows * d;
      for (Index row = 0; row < shape.rows; ++row) {
        const double a = draw() + draw(), b = draw() + draw(), c = draw() + draw();
        for (Index i = 0; i < d; ++i) {
          *value++ = static_cast<T>(5 + draw() + a * loadings[i] + b * loadings[d + i] +
                                    c * loadings[2 * d + i]);
        }
      }
    });
  });
  return values;
}

std::vector<Stream> streams_in(const void* values, const Shape& shape, Memory memory) {
  const View all{values,         shape.precision, shape.streams * shape.rows,
                 shape.channels, shape.channels,  1,
                 memory};
  std::vector<Stream> streams;
  streams.reserve(shape.streams);
  for (Index s = 0; s < shape.streams; ++s)
    streams.emplace_back(all.slice({s * shape.rows, shape.rows}));
  return streams;
}

std::shared_ptr<void> copy_to_device([[maybe_unused]] const Values& values) {
#ifdef EIGENWATCH_HAS_CUDA
  const Index bytes = values.size() * bytes_per_value(values.precision());
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) == cudaSuccess) {
    std::shared_ptr<void> copy(memory, cudaFree);
    if (cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess &&
        cudaDeviceSynchronize() == cudaSuccess) {
      return copy;
    }
  }
#endif
  throw std::runtime_error("the fleet could not be copied to a CUDA device");
}

}  // namespace eigenwatch::benchmarks
