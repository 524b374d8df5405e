// What the methods with factors ask of their rows.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

/// As survey(), but it fails the streams whose rows do not suit the method.
Results<Survey> survey_for_factors(Backend& backend, std::span<const Stream> streams,
                                   const std::vector<Index>& chosen, const FitOptions& options,
                                   Index parts);

}  // namespace eigenwatch
