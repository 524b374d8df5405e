// The value that is subtracted from a channel before any product, so that a large offset cannot
// swamp its variance.
#pragma once

#include <cstdint>

#include "common/host_device.hpp"

namespace eigenwatch {

/// The median of five values spread over a block of at least one row. Two wild rows cannot move
/// it, and since it is one of the values, a constant channel shifts to exactly zero. A gap passes
/// its turn to the next finite value; a channel with none gives 0.
template <class T>
EW_HOST_DEVICE T robust_shift(const T* channel, std::int64_t rows, std::int64_t row_stride) {
  const auto pick = [&](int tenth) {
    std::int64_t row = rows * tenth / 10;
    for (std::int64_t tried = 0; tried < rows; ++tried) {
      const T value = channel[row * row_stride];
      if (is_finite(value)) return value;
      row = row + 1 < rows ? row + 1 : 0;
    }
    return T{0};
  };
  const auto low = [](T x, T y) { return x < y ? x : y; };
  const auto high = [](T x, T y) { return x > y ? x : y; };
  const T a = pick(1), b = pick(3), c = pick(5), d = pick(7), e = pick(9);
  // The least and the greatest of any four cannot be the median of five.
  const T f = high(low(a, b), low(c, d));
  const T g = low(high(a, b), high(c, d));
  return high(low(f, g), low(high(f, g), e));
}

}  // namespace eigenwatch
