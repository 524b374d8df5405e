// Takes the effect of measured conditions, such as temperature, out of the sensors' readings.
#pragma once

#include "eigenwatch/model.hpp"

namespace eigenwatch {

struct LearntRegression {
  Regression whole;
  /// A regression flatters its own rows. So each stretch of them is corrected by one of these,
  /// which has not seen it.
  std::vector<Regression> held_out;
};

/// From a sample of a stream in host memory. Throws Error where a covariate cannot be used.
LearntRegression learn_regression(const Stream& stream, const std::vector<std::string>& covariates);

struct Correction {
  /// The one for all rows, or LearntRegression::held_out.
  std::vector<Regression> regressions;
  /// One entry per row, which reading the row sets to whether it is outside the trained range.
  Array<std::uint8_t> out_of_range;
  bool blank_out_of_range = false;
  bool non_negative = false;  ///< Readings stop at 0.
};

/// The sensors alone, as they would have read under average conditions. A row that lacks a
/// covariate is all gaps.
Stream without_covariates(const Stream& stream, Correction correction);

}  // namespace eigenwatch
