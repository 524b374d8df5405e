// Rows on their way to cuBLAS. A panel is a centred, padded copy of a few of them, and panels of
// one shape form a stack, so that one batched product serves a ragged fleet.
#pragma once

#include <compare>

#include "cuda/work.hpp"

namespace eigenwatch::cuda {

struct Panel {
  View source;
  RowRange range;             ///< Of the picks where there are any, else of the source's rows.
  const std::int32_t* picks;  ///< Rows of the source, or null.
  const double* origin;       ///< Subtracted from each row, once rounded to the arithmetic.
  Index task;                 ///< The caller's own number for it.

  constexpr Index source_row(Index row) const {
    return picks ? picks[range.first + row] : range.first + row;
  }
};

/// What the tasks of one launch have in common.
struct Variant {
  Precision input;
  Precision arithmetic;
  int width;
  int outputs = 0;  ///< Of a projection, padded like the width.

  friend bool operator==(const Variant&, const Variant&) = default;
  friend auto operator<=>(const Variant&, const Variant&) = default;
};

struct PanelStack {
  Variant variant;
  const Panel* panels;
  int count;
  int height;       ///< Shorter panels end in rows of zeros.
  void* centred;    ///< Row-major: count * height rows of pitch_of(width), in the arithmetic.
  void* projected;  ///< Likewise, rows of variant.outputs.
};

enum class Gaps { kept, zeroed };

/// Fills stack.centred with [x - origin, 1].
cudaError_t centre_panels(const PanelStack& stack, Gaps gaps, cudaStream_t stream);

}  // namespace eigenwatch::cuda
