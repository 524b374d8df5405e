// The order in which a projection writes its components.
#pragma once

#include "eigenwatch/view.hpp"

namespace eigenwatch::cuda {

/// Consecutive tiles of `rows` rows, each of them component-major. Tiles of one row are row-major.
struct Tiling {
  int rows = 1;  ///< A power of two, and the distance between a row's components.
  bool rounds_to_tf32 = false;

  /// Where a row's first component is.
  constexpr Index start_of(Index row, int components) const {
    const Index in_tile = row & (rows - 1);
    return (row - in_tile) * components + in_tile;
  }
};

}  // namespace eigenwatch::cuda
