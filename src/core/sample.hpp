// A bounded sample of a long stream's rows.
#pragma once

#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// One pseudo-random row from each of `count` equal stretches, ascending: a fixed stride would
/// alias with periodic data. No seed plays a part, so none can move an alarm limit.
std::vector<Index> sample_rows(Index rows, Index count);

}  // namespace eigenwatch
