// Retraining: screen the new rows, merge them into the history, and build the model from that.
#pragma once

#include <functional>

#include "backend/backend.hpp"
#include "eigenwatch/update.hpp"

namespace eigenwatch {

/// `model_of(s)` is the model of stream s, whose channels are already in its order.
Results<Update> update_models(Backend& backend, std::span<const Stream> streams,
                              const std::function<const Model&(Index)>& model_of,
                              const UpdateOptions& options);

}  // namespace eigenwatch
