// What a model keeps of its training rows, so that it can be updated without them.
#pragma once

#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// The moments of some consecutive training rows.
struct HistoryBlock {
  double weight = 0;  ///< Its complete rows, less what has been forgotten.
  std::vector<double> mean;
  /// The weighted sum of (row - mean)(row - mean)': the upper triangle, row by row.
  /// It is empty, like the mean, in a wide model: an update refits that from its sample.
  std::vector<double> scatter;
  Index sample_rows = 0;  ///< How many rows of the sample are its own.

  bool operator==(const HistoryBlock&) const = default;
};

/// How the model once judged rows. Damage that grows too slowly to alarm from one update to the
/// next still shows against it.
struct Baseline {
  std::vector<double> mean;
  std::vector<double>
      whitening;  ///< Row-major and square; the score is |whitening (row - mean)|^2.
  double limit = 0;
  double alarm_evidence = 0;  ///< As in History.

  bool operator==(const Baseline&) const = default;
};

struct Model;

struct History {
  std::vector<HistoryBlock> blocks;  ///< Oldest first.
  Matrix sample;                     ///< Training rows as they were given, oldest first.
  /// How strongly the last rows of the last update suggested a sustained alarm.
  double alarm_evidence = 0;
  Index updates = 0;                ///< How many have added rows.
  std::vector<Baseline> baselines;  ///< Oldest first.
  /// A wide model's baselines are its earlier selves, with no history but their alarm evidence.
  std::vector<Model> wide_baselines;

  bool operator==(const History&) const;
};

}  // namespace eigenwatch
