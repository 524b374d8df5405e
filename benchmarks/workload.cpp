#include "workload.hpp"

#include <cmath>
#include <regex>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/precision.hpp"
#include "core/random.hpp"

#ifdef EIGENWATCH_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace eigenwatch::benchmarks {

Shape Shape::parse(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts,
                        std::regex(R"(([1-9]\d*)x([1-9]\d*)x([1-9]\d*):float(32|64))"))) {
    throw std::invalid_argument("a shape looks like 2000x4096x16:float32, not " + text);
  }
  return {std::stol(parts[1]), std::stol(parts[2]), std::stol(parts[3]),
          parts[4] == "32" ? Precision::float32 : Precision::float64};
}

namespace {

/// Each row is 5 + `noise` * uniform noise + a random mixture of `sources` values of `draw`.
template <class Draw>
Values mix(const Shape& shape, Index sources, double noise, Draw draw) {
  const Index d = shape.channels;
  Values values(shape.precision, shape.streams * shape.rows * d);
  with_type(shape.precision, [&]<class T>(T) {
    parallel_for(shape.streams, [&](Index stream) {
      Random random(stream);
      std::vector<double> loadings(sources * d), row(d);
      for (double& loading : loadings) loading = 3 * (random.uniform() - 0.5);
      // Keeps a square mixture well enough conditioned for peers that whiten in float32.
      for (Index k = 0; k < d && sources == d; ++k) loadings[k * d + k] += 1.5 * std::sqrt(d);
      T* target = static_cast<T*>(values.data()) + stream * shape.rows * d;
      for (Index r = 0; r < shape.rows; ++r) {
        for (double& value : row) value = 5 + noise * (random.uniform() - 0.5);
        for (Index k = 0; k < sources; ++k) {
          const double source = draw(random);
          for (Index c = 0; c < d; ++c) row[c] += source * loadings[k * d + c];
        }
        target = std::copy(row.begin(), row.end(), target);
      }
    });
  });
  return values;
}

}  // namespace

Values sensor_fleet(const Shape& shape) {
  return mix(shape, 3, 1, [](Random& random) { return random.uniform() + random.uniform() - 1; });
}

Values mixture_fleet(const Shape& shape) {
  return mix(shape, shape.channels, 0, [](Random& random) {
    const double size = std::log(1 - random.uniform());
    return random.uniform() < 0.5 ? size : -size;
  });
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
