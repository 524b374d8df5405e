// A model is a decomposition and its alarm limits.
#pragma once

#include "monitor/wide_fit.hpp"

namespace eigenwatch {

Results<Model> fit_models(Backend& backend, std::span<const Stream> streams,
                          const FitOptions& options);

/// Only the chosen streams, which ascend. The methods with factors start from the former models,
/// where every stream has one.
Results<Model> fit_models(Backend& backend, std::span<const Stream> streams,
                          const std::vector<Index>& chosen, const FitOptions& options,
                          const FormerModel& former);

}  // namespace eigenwatch
