// Scores that come from a test instead of from a model.
#pragma once

#include <algorithm>
#include <span>

#include "eigenwatch/model.hpp"

namespace eigenwatch::test {

/// Every alarm names channel 0.
inline Scores made_scores(std::span<const double> values, double limit) {
  const Index rows = std::ssize(values);
  Scores scores{Values(Precision::float64, rows), limit, Array<std::uint8_t>(rows),
                Array<std::int32_t>(rows)};
  for (Index r = 0; r < rows; ++r) {
    static_cast<double*>(scores.score.data())[r] = values[r];
    scores.alarm.data()[r] = values[r] > limit ? 1 : 0;
    scores.top_channel.data()[r] = values[r] > limit ? 0 : -1;
  }
  return scores;
}

}  // namespace eigenwatch::test
