// Alarm limits for independent Gaussian rows.
#pragma once

#include "backend/jobs.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// The model needs more rows than eigenvalues.
PerStatistic textbook_limits(const Model& model);

}  // namespace eigenwatch
