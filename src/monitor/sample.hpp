// The rows on which a long stream's limits are calibrated.
#pragma once

#include <cstdint>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// How many of a stream's rows to draw, where `complete_rows` of them have no gap.
Index sample_size(Index rows, Index complete_rows, Index channels, double false_alarm_rate);

/// One random row from each of `count` equal stretches, ascending. A fixed stride would alias with
/// periodic data.
std::vector<Index> sample_rows(Index rows, Index count, std::uint64_t seed);

}  // namespace eigenwatch
