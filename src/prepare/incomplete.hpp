// Rows with gaps get their results from the backends too: filled with its expected values, a row
// has exactly the distance of its readings alone.
#pragma once

#include "prepare/gaussian.hpp"

namespace eigenwatch {

/// Fills the rows that can be filled. Returns the degrees of freedom that each lacks.
std::vector<Index> fill_with_expected(Dense& rows, const Gaussian& gaussian);

/// Fewer readings give lower scores. This raises such a score to one that is as rare among complete
/// rows, so that one limit gives both the same rate of false alarms.
class ScoreScale {
 public:
  ScoreScale(const Model& model, Index degrees);

  /// For a score above its origin.
  double factor(double score, Index lost_degrees) const;

 private:
  double degrees_;
  double unit_;  // The score is taken as this times a chi-square.
};

/// Copies row `from` of `filled` to row `to` of `scores`, with every statistic times `factor`.
void adopt_row(Scores& scores, Index to, const Scores& filled, Index from, double factor,
               const Model& model);

}  // namespace eigenwatch
