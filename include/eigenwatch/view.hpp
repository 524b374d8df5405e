// A non-owning view of rows (times or cycles) by channels (sensors).
#pragma once

#include <cstddef>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// Device memory must be complete before a call: synchronise the CUDA stream that fills it.
enum class Memory { host, device };

struct RowRange {
  Index first = 0;
  Index count = 0;

  Index end() const { return first + count; }
};

struct View {
  const void* data = nullptr;
  Precision precision = Precision::float64;
  Index rows = 0;
  Index channels = 0;
  Index row_stride = 0;      ///< In values, not bytes.
  Index channel_stride = 1;  ///< In values, not bytes.
  Memory memory = Memory::host;

  /// Both ends of the range must lie inside the view.
  View slice(RowRange range) const {
    View part = *this;
    part.data =
        static_cast<const std::byte*>(data) + range.first * row_stride * bytes_per_value(precision);
    part.rows = range.count;
    return part;
  }
};

template <Real T>
View row_major(const T* data, Index rows, Index channels, Memory memory = Memory::host) {
  return {data, precision_of<T>, rows, channels, channels, 1, memory};
}

template <Real T>
View column_major(const T* data, Index rows, Index channels, Memory memory = Memory::host) {
  return {data, precision_of<T>, rows, channels, 1, rows, memory};
}

inline View view_of(const Matrix& matrix) {
  return {matrix.values.data(), matrix.values.precision(), matrix.rows, matrix.columns,
          matrix.columns};
}

}  // namespace eigenwatch
