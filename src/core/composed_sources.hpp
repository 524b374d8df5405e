// Sources of rows that are made of other streams in host memory.
#pragma once

#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// The parts one after another, in float64 unless all are float32.
std::shared_ptr<const RowSource> joined_source(std::vector<Stream> parts);

/// In a selection, a channel that is all gaps.
inline constexpr Index gap_channel = -1;

std::shared_ptr<const RowSource> selected_source(Stream whole, std::vector<Index> channels);

}  // namespace eigenwatch
