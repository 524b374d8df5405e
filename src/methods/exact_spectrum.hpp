// Every eigenpair of a covariance, in float64, through the smaller side of the rows: their
// covariance, or their Gram matrix. This is their thin SVD, made of steps that are batched.
#pragma once

#include "methods/training.hpp"

namespace eigenwatch {

/// Each spectrum's vectors have an entry for every channel. Eigenvalues that are only rounding are
/// left out, so a spectrum is empty where nothing varies or the solver did not converge.
std::vector<Spectrum> exact_spectra(Backend& backend, std::span<const Covariance> covariances);

}  // namespace eigenwatch
