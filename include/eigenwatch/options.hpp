// What to learn from each stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/framing.hpp"

namespace eigenwatch {

/// With neither `components` nor `variance`, those above the mean eigenvalue are kept.
struct PcaOptions {
  std::optional<Index> components = {};  ///< Keep this many.
  std::optional<double> variance = {};   ///< Keep enough for this share of the variance, in (0, 1].
  bool scale = true;                     ///< Divide each channel by its standard deviation.
  bool centre = true;                    ///< Subtract each channel's mean.
  bool auto_components = false;          ///< Keep the count with the best BIC.
};

/// The measure of non-Gaussianity. The first two resist outliers; cube is kurtosis.
enum class Contrast { logcosh, exp, cube };

enum class IcaForm {
  symmetric,  ///< No component has priority.
  deflation,  ///< Each component is sought in what the earlier ones leave.
};

struct IcaOptions {
  /// How many principal components to separate; by default, up to the numerical rank.
  std::optional<Index> components = {};
  /// Passes over the leading principal components, which temperature and load fill.
  bool minor_only = false;
  /// With `minor_only`, how many lead; by default, those above the mean eigenvalue.
  std::optional<Index> leading = {};
  bool scale = true;  ///< Ranks the principal components of standardised channels.
  Contrast contrast = Contrast::logcosh;
  IcaForm form = IcaForm::symmetric;
  double tolerance = 1e-4;  ///< On 1 - |cosine| between a component's successive directions.
  Index max_iterations = 200;
  std::uint64_t seed = 0;  ///< Picks the starting rotation.
};

enum class Method {
  pca,
  ica,           ///< FastICA.
  mfica,         ///< Mean-field ICA, with non-negative signatures and sources.
  fa,            ///< Factor analysis.
  nmf,           ///< Non-negative matrix factorisation.
  positive_pca,  ///< PCA with non-negative loadings, which clusters the channels.
};

/// Whether the method's result is a Factors.
constexpr bool has_factors(Method method) { return method != Method::pca && method != Method::ica; }

enum class Noise {
  diagonal,   ///< One variance per channel.
  isotropic,  ///< One for all.
};

enum class LimitRule {
  cross_fit,  ///< From scoring each fifth of the training rows with a model of the rest.
  textbook,   ///< From the distributions that hold for independent Gaussian rows.
};

inline constexpr Index max_lags = 1000;
inline constexpr Index max_smooth = 100'000;
inline constexpr Index max_covariates = 32;

struct FitOptions {
  Method method = Method::pca;
  std::optional<Index> components = {};  ///< As in PcaOptions, like the next three.
  std::optional<double> variance = {};
  bool scale = true;
  bool centre = true;
  double false_alarm_rate = 0.01;  ///< The share of healthy rows that may alarm, up to 0.5.
  LimitRule limits = LimitRule::cross_fit;

  /// As in PcaOptions. The methods with factors do this wherever they are given no count.
  bool auto_components = false;
  Noise noise = Noise::diagonal;  ///< For mfica and fa.

  // For Method::ica, as in IcaOptions; none of them moves its score or its limit. The methods with
  // factors heed the last three, and stop once an iteration gains less than `tolerance`.
  Contrast contrast = Contrast::logcosh;
  IcaForm form = IcaForm::symmetric;
  double tolerance = 1e-4;
  Index max_iterations = 200;
  std::uint64_t seed = 0;

  /// For raw waveforms. Every call that is given the model then takes samples, and frames them.
  Framing framing = {};

  /// Each row is learnt and scored together with this many before it. The rows must be in host
  /// memory, as for covariates.
  Index lags = 0;
  /// The score is a mean over this many rows, which shows slighter faults a little later.
  Index smooth = 1;
  /// Channels that measure conditions, such as temperature. They are not watched: their effect is
  /// taken out of the other channels.
  std::vector<std::string> covariates = {};
  /// For pca and ica: a sensor whose level drifts in training may drift much further without an
  /// alarm.
  bool allow_drift = false;
  /// Learns the few rows that lie far from all others, such as those of a rare but healthy state.
  bool keep_wild_rows = false;

  bool operator==(const FitOptions&) const = default;
};

/// Throws std::invalid_argument, naming the option that is out of range. Every call does this.
void validate(const PcaOptions& options);
void validate(const IcaOptions& options);
void validate(const FitOptions& options);

}  // namespace eigenwatch
