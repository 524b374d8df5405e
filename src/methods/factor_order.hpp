// The count of components that mfica, fa or nmf should have.
#pragma once

#include "methods/factor_start.hpp"

namespace eigenwatch {

/// The search ends here; more can be asked for by number.
inline constexpr Index most_tried_components = 16;

Index most_tried(const Training& training);

/// Each spectrum solves its problem, whose count is the most to try.
Results<Factors> fit_best_order(Backend& backend, std::span<const TopKJob> problems,
                                std::span<const Spectrum> spectra, const FitOptions& options);

}  // namespace eigenwatch
