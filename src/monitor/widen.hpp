// Models that allow for more variance than their training rows had. None of them is wide.
#pragma once

#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// Takes Model::drift into the components, and clears it.
void widen_for_drift(Model& model);

/// `steps` has one entry per sensor, which all its lags share.
void widen_for_rounding(Model& model, std::span<const double> steps);

}  // namespace eigenwatch
