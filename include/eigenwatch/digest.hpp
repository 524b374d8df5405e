// One stream in parts. Each part is read once, wherever it lies, into a digest whose size does not
// depend on its rows. Engine::digest makes them, merge() joins them, and Engine::pca_from or
// Engine::fit_from learns from the whole.
#pragma once

#include "eigenwatch/history.hpp"
#include "eigenwatch/stream.hpp"

namespace eigenwatch {

struct Digest {
  ChannelNames channels;
  Precision input_precision = Precision::float64;
  Index rows = 0;  ///< With those that have gaps.
  /// The moments in float64, which merge exactly, and an even sample of rows for the limits.
  History history;
  Index most_sample_rows = 0;
};

/// Of the rows of `earlier` followed by those of `later`. Throws Error if their channels differ.
Digest merge(Digest earlier, Digest later);

}  // namespace eigenwatch
