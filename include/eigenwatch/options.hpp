// What to learn from each stream.
#pragma once

#include <cstdint>
#include <optional>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// With neither `components` nor `variance`, those above the mean eigenvalue are kept.
struct PcaOptions {
  std::optional<Index> components = {};  ///< Keep this many.
  std::optional<double> variance = {};   ///< Keep enough for this share of the variance, in (0, 1].
  bool scale = true;                     ///< Divide each channel by its standard deviation.
  bool centre = true;                    ///< Subtract each channel's mean.
};

enum class Method { pca };

enum class LimitRule {
  cross_fit,  ///< From scoring each fifth of the training rows with a model of the rest.
  textbook,   ///< From the distributions that hold for independent Gaussian rows.
};

struct FitOptions {
  Method method = Method::pca;
  std::optional<Index> components = {};  ///< As in PcaOptions, like the next three.
  std::optional<double> variance = {};
  bool scale = true;
  bool centre = true;
  double false_alarm_rate = 0.01;  ///< The share of healthy rows that may alarm, up to 0.5.
  LimitRule limits = LimitRule::cross_fit;
  std::uint64_t seed = 0;  ///< Picks the rows on which a long stream's limits are calibrated.

  bool operator==(const FitOptions&) const = default;
};

/// Throws std::invalid_argument, naming the option that is out of range. Every call does this.
void validate(const PcaOptions& options);
void validate(const FitOptions& options);

}  // namespace eigenwatch
