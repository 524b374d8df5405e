// Retraining: new rows are merged into a model without the old ones.
#pragma once

#include <optional>
#include <vector>

#include "eigenwatch/model.hpp"

namespace eigenwatch {

struct UpdateOptions {
  /// In rows. Learning n new ones first weighs all the earlier ones by 2^(-n / half_life).
  std::optional<double> half_life = {};
  /// Learns sustained and gross alarms too, as after a repair. By default they are left out.
  bool accept_alarms = false;
};

void validate(const UpdateOptions& options);

/// How far an update moved a model.
struct Movement {
  double mean = 0;     ///< The largest shift of a channel's mean, in its former deviations.
  double degrees = 0;  ///< The largest angle between the former and the new leading subspace.
  double limit = 1;    ///< The new alarm limit over the former one.
};

struct Update {
  Model model;
  Index rows_learnt = 0;           ///< New rows without gaps.
  std::vector<RowRange> left_out;  ///< The sustained and gross alarms among the new rows.
  Movement movement;
};

}  // namespace eigenwatch
