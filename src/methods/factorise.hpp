// The methods with factors, from their start and their count of components to their final order.
#pragma once

#include "methods/factor_input.hpp"

namespace eigenwatch {

/// `starts` is empty, or has an earlier result for each training, whose count, order and signs are
/// kept.
Results<Factors> factorise(Backend& backend, std::span<const Training> trainings,
                           const FitOptions& options, std::span<const Factors* const> starts = {});

/// For mfica and nmf: as many components as each of the `wholes` has, but from a start that owes
/// nothing to it.
Results<Factors> factorise_anew(Backend& backend, std::span<const Training> trainings,
                                const FitOptions& options, std::span<const Factors* const> wholes);

}  // namespace eigenwatch
