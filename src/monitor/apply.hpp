// Applies what was learnt to new rows whose channels are already in the model's order.
#pragma once

#include <functional>

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// `model_of(s)` is the model of stream s.
Results<Scores> score_streams(Backend& backend, std::span<const Stream> streams,
                              const std::function<const Model&(Index)>& model_of);

Results<Matrix> project_streams(Backend& backend, std::span<const Stream> streams,
                                const std::function<Projection(Index)>& projection_of);

}  // namespace eigenwatch
