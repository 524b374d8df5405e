// From raw waveforms to rows: one row per window of vibration, or per machine cycle.
#pragma once

#include <optional>

#include "eigenwatch/stream.hpp"

namespace eigenwatch {

inline constexpr Index max_window = Index{1} << 20;

/// With neither `window` nor `cycle`, every sample is a row.
struct Framing {
  /// This many samples become one row of features, for each channel in turn.
  std::optional<Index> window = {};
  bool rms = true;  ///< The root of the mean square, as NAME.rms.
  /// How many equal bands lie between zero and half the sampling rate; 0 for none. NAME.band_1 and
  /// the rest hold log10 of their part of the variance, under a Hann taper.
  Index bands = 16;

  /// This many samples become one row as they are, for each channel in turn: NAME.0, NAME.1, ...
  std::optional<Index> cycle = {};

  bool operator==(const Framing&) const = default;
};

/// Throws std::invalid_argument, naming the option that is out of range.
void validate(const Framing& framing);

Index samples_per_row(const Framing& framing);
/// How many values of a row come from each channel of the samples.
Index values_per_channel(const Framing& framing);

/// Row r comes from the samples that start at r * samples_per_row; any left at the end are unused.
/// A gap in a window is a gap in that channel's features, and a break within a row makes the whole
/// row a gap. Throws Error if the samples do not fill one row, or would make too many channels.
Stream framed(const Stream& samples, const Framing& framing);

/// The channels of the samples from which `framed` made these.
ChannelNames unframed(const ChannelNames& channels, const Framing& framing);

}  // namespace eigenwatch
