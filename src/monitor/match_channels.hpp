// Brings a stream's channels into a model's order.
#pragma once

#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// By name where both sides have a header, else by position. Up to half of the model's channels may
/// be `missing` by name, and become gaps. Throws Error where they do not fit.
Stream match_channels(const ChannelNames& model, const Stream& stream,
                      std::vector<std::string>* missing = nullptr);

}  // namespace eigenwatch
