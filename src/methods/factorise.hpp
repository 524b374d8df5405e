// The methods with factors, from their start and their count of components to their final order.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

/// As survey(), but it fails the streams whose rows do not suit the method.
Results<Survey> survey_for_factors(Backend& backend, std::span<const Stream> streams,
                                   const std::vector<Index>& chosen, const FitOptions& options,
                                   Index parts);

/// `starts` is empty, or has an earlier result for each training, whose count, order and signs are
/// kept.
Results<Factors> factorise(Backend& backend, std::span<const Training> trainings,
                           const FitOptions& options, std::span<const Factors* const> starts = {});

}  // namespace eigenwatch
