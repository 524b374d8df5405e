// Cycles with planted signatures.
#pragma once

#include "support/table.hpp"

namespace eigenwatch::test {

struct Planted {
  Table signatures;
  Table rows;
};

/// Overlapping bumps with exponential sources, in noise that grows along the cycle. The values are
/// magnitudes. The same signatures under every seed.
Planted planted_cycles(Index rows, Index bins, Index count, std::uint64_t seed);

/// Over the planted signatures, the least cosine with the nearest of those found.
double least_cosine(const Table& planted, const std::vector<double>& found);

}  // namespace eigenwatch::test
