// Puts the projections and score rules of a step on the device: each once, however many jobs share
// it, padded and in the precision of its arithmetic.
#pragma once

#include <span>
#include <vector>

#include "backend/cuda/lane.hpp"
#include "backend/jobs.hpp"
#include "cuda/projection.hpp"

namespace eigenwatch::cuda {

/// What a job needs of its rule; each adds to the one before.
enum class RuleUse { components, statistics, verdicts };

struct RuleRequest {
  const Projection* projection;
  const ScoreRule* rule;  ///< Null for RuleUse::components.
  Precision input;
};

/// One per request. The rules stay in the lane's arena.
std::vector<DeviceRule> upload_rules(Lane& lane, std::span<const RuleRequest> requests,
                                     RuleUse use);

}  // namespace eigenwatch::cuda
