// Alarm limits for independent Gaussian rows.
#pragma once

#include "backend/jobs.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// `rule` is the decomposition's own. It needs more rows than eigenvalues.
PerStatistic textbook_limits(const Pca& pca, const ScoreRule& rule, double false_alarm_rate);

}  // namespace eigenwatch
