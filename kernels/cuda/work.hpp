// Work lists: one launch serves a ragged fleet, or one huge stream, with a block per part of a
// task.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

#include "eigenwatch/view.hpp"

namespace eigenwatch::cuda {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}

struct WorkItem {
  std::int32_t task;
  std::int32_t part;
};

/// In device memory, with at least one item. Block b does items[b].
template <class Task>
struct Work {
  const Task* tasks;
  const WorkItem* items;
  unsigned blocks;
};

/// Some rows, cut into chunks that are as even as can be.
struct Chunks {
  Index rows = 0;
  Index each = 1;

  /// `rows` is at least 1.
  static constexpr Chunks of_at_most(Index most, Index rows) {
    return {rows, divide_up(rows, divide_up(rows, most))};
  }
  constexpr Index count() const { return divide_up(rows, each); }
  constexpr RowRange operator[](Index chunk) const {
    return {chunk * each, std::min(each, rows - chunk * each)};
  }
};

/// Matrices on the device pad their channels with zeros up to a `width`, a multiple of 16. Column
/// `width` belongs to a constant channel of ones: a product with it gives the sums and the count of
/// a Gram matrix, and adds the offsets of a projection. Three more zeros keep the rows aligned.
constexpr int padded_width(Index channels) { return static_cast<int>(round_up(channels, 16)); }
constexpr int pitch_of(int width) { return width + 4; }

}  // namespace eigenwatch::cuda
