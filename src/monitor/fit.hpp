// A model is a decomposition and its alarm limits.
#pragma once

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

Results<Model> fit_models(Backend& backend, std::span<const Stream> streams,
                          const FitOptions& options);

}  // namespace eigenwatch
