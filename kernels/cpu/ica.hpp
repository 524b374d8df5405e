// The CPU kernels of FastICA.
#pragma once

#include "backend/jobs.hpp"

namespace eigenwatch::cpu {

/// Some of a stream's whitened rows, as a run of channel-major tiles that end in zeros.
struct WhitenedTiles {
  /// Every instruction set's register tile divides this.
  static constexpr Index row_step = 48;

  void* values = nullptr;
  Precision precision = Precision::float64;
  Index channels = 0;
  Index tile_rows = 0;
  Index tiles_per_part = 0;
  Index first = 0;  ///< The place among the stream's tiles of the one at `values`.
  Index count = 0;
};

/// Fills the tiles, and adds each gap row to its tile's entry in `gaps`.
void whiten_block(const View& rows, const Projection& whitening, const WhitenedTiles& tiles,
                  Index* gaps);

/// Leaves `part_rows` empty.
ContrastSums contrast_sums(const WhitenedTiles& tiles, const double* rotation, Contrast contrast);

}  // namespace eigenwatch::cpu
