// Uploads the rules of a `factor` step.
#pragma once

#include "backend/cuda/batch_rows.hpp"
#include "cuda/factor.hpp"

namespace eigenwatch::cuda {

/// One per job, in the lane's arena. Neighbouring jobs with one rule and one precision share a
/// copy.
std::vector<DeviceFactorRule> upload_factor_rules(Lane& lane, const BatchRows& rows,
                                                  std::span<const FactorJob> jobs);

}  // namespace eigenwatch::cuda
