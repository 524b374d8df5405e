// What a method asks of a backend. Every pointer here is to host memory.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/ica_state.hpp"
#include "common/quantile.hpp"
#include "common/verdict.hpp"
#include "core/moments.hpp"
#include "eigenwatch/view.hpp"

namespace eigenwatch {

/// Some rows of one of the batch's streams. The range may be empty.
struct Rows {
  Index stream = 0;
  RowRange range;
};

struct MomentsJob {
  Rows rows;
  /// The least precision of the products. Sums end in float64 either way.
  Precision products = Precision::float64;
};

/// The eigenproblem of the finite matrix scatter(i, j) * weight(i) * weight(j), in which a weight
/// of zero takes a channel out: standardising is folded in here, so no row is ever rescaled.
struct EigenJob {
  const double* scatter = nullptr;  ///< Symmetric, weights.size() squared.
  std::vector<double> weights;
};

struct Spectrum {
  /// Descending, one per non-zero weight. Empty where the solver did not converge.
  std::vector<double> values;
  /// One unit row per value, of any sign, with one entry per non-zero weight.
  std::vector<double> vectors;
};

/// y = weights * (x - mean) + bias.
struct Projection {
  std::vector<double> mean;
  std::vector<double> weights;  ///< Row-major, outputs by channels.
  Index outputs = 0;
  /// The least precision of the arithmetic. In float32, subtract the rounded mean and add
  /// rounding_offsets(): the mean's own rounding can exceed a channel's noise.
  Precision arithmetic = Precision::float64;
  std::vector<double> bias = {};  ///< One per output, or empty for none.

  Index channels() const { return static_cast<Index>(mean.size()); }
  /// bias + weights * (mean rounded to `precision` - mean), one per output.
  std::vector<double> rounding_offsets(Precision precision) const;
};

/// How a row is judged. With z = whitening(x): the leading statistic sums z^2 over the first
/// `leading` outputs, the minor one over the rest, spe sums variances * z^2 over the rest, and the
/// score is leading + minor. Channel c contributes (blame_scale(c) * (weights' z)(c))^2.
struct ScoreRule {
  Projection whitening;
  Index leading = 0;
  std::vector<double> variances;    ///< One per output.
  std::vector<double> blame_scale;  ///< 1 / the length of each column of weights, or 0.
  std::vector<FixedChannel> fixed;
  double limit = 0;
};

struct ProjectJob {
  Rows rows;
  const Projection* projection = nullptr;
  /// Row-major, rows by outputs, in the stream's precision. A gap gives non-finite values.
  void* output = nullptr;
};

/// Each output has one entry per row of the range; statistics are in the stream's precision.
struct ScoreJob {
  Rows rows;
  const ScoreRule* rule = nullptr;
  std::array<void*, statistic_count> statistics{};  ///< Indexed by StatisticKind.
  std::uint8_t* alarm = nullptr;
  std::int32_t* top_channel = nullptr;
};

struct Quantile {
  RowRange range;  ///< Counted from the first of the job's rows.
  double probability = 0;
};

/// Quantiles of each statistic over the rows without gaps. The rule's limit and fixed channels
/// play no part.
struct QuantileJob {
  Rows rows;
  const ScoreRule* rule = nullptr;
  std::vector<Quantile> quantiles;
};

/// One value per StatisticKind.
using PerStatistic = std::array<double, statistic_count>;

/// FastICA on one whole stream.
struct IcaJob {
  Index stream = 0;
  /// Gives the rows without gaps zero mean and unit covariance.
  const Projection* whitening = nullptr;
  /// The first rotation: orthonormal rows, whitening->outputs squared.
  std::vector<double> start;
};

/// Owns what IcaSums views, with most_ica_parts parts.
struct ContrastSums {
  std::vector<double> cross;
  std::vector<double> bends;
  std::vector<double> bend_squares;
  std::vector<double> part_rows;

  IcaSums view() const {
    return {cross.data(), bends.data(), bend_squares.data(), part_rows.data(), most_ica_parts};
  }
};

struct IcaOutcome {
  std::vector<double> rotation;
  std::vector<double> identifiable;  ///< 0 or 1 for each of its rows.
  IcaProgress progress;
};

struct SampleJob {
  Index stream = 0;
  std::vector<Index> rows;  ///< Ascending.
};

}  // namespace eigenwatch
