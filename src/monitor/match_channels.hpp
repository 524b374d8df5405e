// Brings a stream's channels into a model's order.
#pragma once

#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// By name where both sides have a header, else by position. Throws Error where they do not fit.
Stream match_channels(const ChannelNames& model, const Stream& stream);

}  // namespace eigenwatch
