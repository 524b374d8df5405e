// Streams of one length as a single, wider one.
#pragma once

#include <vector>

#include "eigenwatch/stream.hpp"

namespace eigenwatch::io {

/// Without names, unless there is only one. It is float64 if any of them is.
Stream side_by_side(const std::vector<Stream>& streams);

}  // namespace eigenwatch::io
