// A bounded sample of a long stream's rows.
#pragma once

#include <vector>

#include "eigenwatch/view.hpp"

namespace eigenwatch {

/// One pseudo-random row from each of `count` equal stretches, ascending: a fixed stride would
/// alias with periodic data. No seed of the user's plays a part, so none can move an alarm limit.
std::vector<Index> sample_rows(Index rows, Index count, std::uint64_t draw = 0);

/// The places in an ascending sample that the rows of this range take.
RowRange places_in(const std::vector<Index>& sample, RowRange rows);

}  // namespace eigenwatch
