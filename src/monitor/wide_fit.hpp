// Models of a few components plus noise: the methods with factors, and PCA of few rows or very many
// channels.
#pragma once

#include <functional>

#include "methods/training.hpp"
#include "monitor/cross_fit.hpp"

namespace eigenwatch {

/// The model that a stream had before an update, or null.
using FormerModel = std::function<const Model*(Index)>;

bool needs_wide_model(const Stream& stream, const FitOptions& options);

/// Fills in the chosen models but for their limits and histories. Returns the surveys, in folds.
Results<Survey> draft_wide(Backend& backend, std::span<const Stream> streams,
                           const std::vector<Index>& chosen, const FitOptions& options,
                           const FormerModel& former, Results<Model>& models);

/// Models of other rows of the same streams, each with the frame and the order of its whole one.
Results<Model> refit_wide(Backend& backend, std::span<const Training> trainings,
                          std::span<const Model* const> wholes);

}  // namespace eigenwatch
