// The CPU kernels of FastICA.
#pragma once

#include "backend/jobs.hpp"

namespace eigenwatch::cpu {

/// A stream's whitened rows, as a run of channel-major tiles that end in zeros.
struct WhitenedTiles {
  /// Every instruction set's register tile divides this.
  static constexpr Index row_step = 48;

  void* values = nullptr;
  Precision precision = Precision::float64;
  Index channels = 0;
  Index tile_rows = 0;
  Index tiles_per_part = 0;
};

/// Fills the tiles from `first_tile` on, and adds each gap row to its tile's entry in `gaps`.
void whiten_block(const View& rows, const Projection& whitening, const WhitenedTiles& tiles,
                  Index first_tile, Index* gaps);

/// As IcaSums describes them.
struct ContrastSums {
  std::vector<double> cross;
  std::vector<double> bends;
  std::vector<double> bend_squares;
};
ContrastSums contrast_sums(const WhitenedTiles& tiles, Index first_tile, Index end_tile,
                           const double* rotation, Contrast contrast);

}  // namespace eigenwatch::cpu
