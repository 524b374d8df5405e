// The whitened rows on which FastICA iterates.
#pragma once

#include "common/ica_state.hpp"
#include "cuda/tiling.hpp"
#include "cuda/tuning.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

/// Some consecutive chunks of one stream. Each chunk and each part is a whole number of narrow
/// tiles; beyond tuning::narrow_channels components, a chunk is one tile.
struct WhitenedRows {
  Precision precision;
  int components;
  Tiling tiling;
  Index part_length;  ///< In rows, for each of the stream's most_ica_parts parts.
  Index first_row;    ///< Among the stream's.
  Chunks chunks;
  std::byte* tiles;         ///< Zeros in place of each row with a gap, and after the last row.
  std::int32_t* part_rows;  ///< For each chunk and part, how many rows without gaps they share.

  constexpr bool narrow() const { return components <= tuning::narrow_channels; }
  constexpr Index row_bytes() const { return components * bytes_per_value(precision); }
  constexpr Index bytes() const { return round_up(chunks.rows, tiling.rows) * row_bytes(); }

  /// `rows` begins at the start of a chunk.
  constexpr WhitenedRows slice(RowRange rows) const {
    WhitenedRows slice = *this;
    slice.first_row += rows.first;
    slice.chunks.rows = rows.count;
    slice.tiles += rows.first * row_bytes();
    slice.part_rows += rows.first / chunks.each * most_ica_parts;
    return slice;
  }

  /// Where one of the stream's parts begins among these rows, or else the nearer of their ends.
  constexpr Index start_of_part(int part) const {
    return std::min(std::max(part * part_length - first_row, Index{0}), chunks.rows);
  }
};

/// A narrow tile holds one cache line of each component.
inline constexpr int narrow_tile_line_bytes = 128;

/// A block per chunk, after a projection has filled the tiles. Writes the zeros and the counts.
cudaError_t screen_gaps(const Work<WhitenedRows>& work, cudaStream_t stream);

}  // namespace eigenwatch::cuda
