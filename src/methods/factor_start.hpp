// Where the methods with factors start.
#pragma once

#include "methods/alternation.hpp"
#include "methods/top_k.hpp"

namespace eigenwatch {

/// The covariance whose leading components start a method.
Covariance covariance_for(const Training& training, const FitOptions& options);

/// Each signature is a leading component: scaled for fa, and cut to its larger part for the others.
Factors first_guess(const Covariance& covariance, const Spectrum& spectrum, Index count,
                    const FitOptions& options);

/// Alternates from first guesses. Mean-field ICA takes some steps of NMF first.
Results<Factors> fit_from(Backend& backend, std::vector<AlternationJob> jobs,
                          const FitOptions& options);

}  // namespace eigenwatch
