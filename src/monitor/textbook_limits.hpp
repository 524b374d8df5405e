// Alarm limits for independent Gaussian rows.
#pragma once

#include "backend/jobs.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// The model needs more rows than eigenvalues.
PerStatistic textbook_limits(const Model& model);

/// What this share of chi-square values exceed.
double chi_square_limit(double degrees, double rate);

}  // namespace eigenwatch
