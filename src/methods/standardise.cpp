#include "methods/standardise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/precision.hpp"
#include "eigenwatch/result.hpp"

namespace eigenwatch {
namespace {

double variance_of(const Marginals& marginals, Index channel) {
  return marginals.scatter[channel] / static_cast<double>(marginals.count - 1);
}

/// Whether a channel's squares overflowed, or are so small that some may have vanished. Distinct
/// values near a large mean differ by far more than that, so a zero variance there is real.
bool out_of_range(const Marginals& marginals, Index channel, double least_variance,
                  double least_mean) {
  const double variance = variance_of(marginals, channel);
  const double mean = std::abs(marginals.mean[channel]);
  if (!std::isfinite(variance + mean * mean)) return true;
  return variance < least_variance && mean < least_mean && (variance != 0 || mean != 0);
}

void require_rows(const Marginals& marginals, const Stream& stream) {
  if (marginals.count >= 2) return;
  if (marginals.count == stream.rows()) {
    throw Error(Status::too_few_rows,
                fmt::format("at least 2 rows are needed, and there are {}", stream.rows()));
  }
  throw Error(Status::too_few_rows,
              fmt::format("{} of the {} rows have a gap, and at least 2 complete rows are needed; "
                          "leave out the channels that are mostly empty",
                          stream.rows() - marginals.count, stream.rows()));
}

}  // namespace

bool out_of_float32_range(const Marginals& marginals) {
  if (marginals.count < 2) return false;
  for (Index c = 0; c < std::ssize(marginals.mean); ++c) {
    if (out_of_range(marginals, c, 1e-28, 1e-6)) return true;
  }
  return false;
}

Pca standardise(const Marginals& marginals, const Stream& stream, Precision input,
                const PcaOptions& options) {
  const Index d = stream.channels();
  require_rows(marginals, stream);
  if (options.components > d) {
    throw Error(Status::wrong_channels,
                fmt::format("{} components were asked for, but there are only {} channels",
                            *options.components, d));
  }
  Pca pca{.rows = marginals.count,

          .mean = marginals.mean,
          .scale = std::vector<double>(d, 1.0),
          .input_precision = input};
  for (Index c = 0; c < d; ++c) {
    if (out_of_range(marginals, c, 1e-290, 1e-130)) {
      throw Error(Status::numerical_error,
                  fmt::format("channel \"{}\" holds values whose squares do not fit in float64; "
                              "change its units, or mark such values as gaps",
                              stream.channel_names().names[c]));
    }
    const double deviation = std::sqrt(std::max(variance_of(marginals, c), 0.0));
    if (deviation <= rounding_jitter(input) * std::abs(marginals.mean[c])) {
      pca.constant_channels.push_back({c, marginals.mean[c], deviation});
    } else if (options.scale) {
      pca.scale[c] = deviation;
    }
  }
  if (std::ssize(pca.constant_channels) == d) {
    throw Error(Status::no_variation, "every channel is constant, so there is nothing to learn");
  }
  return pca;
}

std::string gap_note(Index gap_rows, Index rows) {
  return fmt::format("left out {} of {} rows for their gaps", gap_rows, rows);
}

Index gap_rows_noted(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (note.ends_with(" rows for their gaps"))
      return std::stoll(note.substr(note.find_first_of("0123456789")));
  }
  return 0;
}

std::vector<std::string> training_notes(const Pca& pca, const Stream& stream) {
  std::vector<std::string> notes;
  if (pca.gap_rows > 0) notes.push_back(gap_note(pca.gap_rows, stream.rows()));
  if (!pca.constant_channels.empty()) {
    constexpr std::size_t most_listed = 12;
    const std::size_t count = pca.constant_channels.size();
    const ChannelNames all = stream.channel_names();
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < std::min(count, most_listed); ++i)
      names.emplace_back(all.names[pca.constant_channels[i].channel]);
    notes.push_back(fmt::format(
        "constant, and so left out of the components: \"{}\"{}", fmt::join(names, "\", \""),
        count > most_listed ? fmt::format(" and {} more", count - most_listed) : ""));
  }
  return notes;
}

}  // namespace eigenwatch
