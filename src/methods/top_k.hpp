// The largest eigenpairs of a covariance, by block Lanczos: one read of the rows per step.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

struct TopKJob {
  Covariance covariance;
  Index count = 0;
  /// Stop once no eigenvalue has grown by more than this share in a step.
  double tolerance = 3e-3;
  Dense guess = {};  ///< Rows that lie near the answer, if any are known.
};

/// How many directions one step multiplies: spare ones speed up the last of those wanted.
constexpr Index lanczos_block(Index count) { return (count + 5) / 4 * 4; }

/// Each spectrum's vectors have an entry for every channel. There are fewer than `count` where the
/// covariance has no more.
std::vector<Spectrum> top_k(Backend& backend, std::span<const TopKJob> jobs);

}  // namespace eigenwatch
