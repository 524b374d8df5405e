// From a decomposition to the rule by which a backend judges rows.
#pragma once

#include "backend/jobs.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

std::vector<FixedChannel> fixed_channels(const Pca& pca, Precision input);

/// For rows in the `input` precision, without a limit.
ScoreRule score_rule(const Pca& pca, const Charts& charts, Precision input);
ScoreRule score_rule(const Model& model, Precision input);

}  // namespace eigenwatch
