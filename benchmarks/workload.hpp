// Seeded fleets of equal streams, in one block of memory as a 3-D array would be.
#pragma once

#include <string>
#include <vector>

#include "eigenwatch/stream.hpp"

namespace eigenwatch::benchmarks {

struct Shape {
  Index streams = 0;
  Index rows = 0;
  Index channels = 0;
  Precision precision = Precision::float32;

  /// From text such as "2000x4096x16:float32".
  static Shape parse(const std::string& text);
  Index bytes() const { return streams * rows * channels * bytes_per_value(precision); }
};

/// Three shared factors plus noise around an offset.
Values sensor_fleet(const Shape& shape);

/// As many Laplace sources as channels, mixed at random.
Values mixture_fleet(const Shape& shape);

std::vector<Stream> streams_in(const void* values, const Shape& shape, Memory memory);

/// A copy on the current CUDA device.
std::shared_ptr<void> copy_to_device(const Values& values);

}  // namespace eigenwatch::benchmarks
