// The features of one channel's window.
#pragma once

#include <complex>
#include <kissfft.hh>
#include <span>
#include <vector>

#include "eigenwatch/framing.hpp"

namespace eigenwatch {

/// Holds its scratch, so each thread needs its own.
class WindowFeatures {
 public:
  explicit WindowFeatures(const Framing& framing);

  /// Writes the RMS, then the bands, as far as the framing asks for them.
  void compute(std::span<const double> window, std::span<double> features);

 private:
  void sum_bands(std::span<const double> window, double mean, std::span<double> powers);

  bool rms_;
  std::vector<double> taper_;    // Scaled so that the squared spectrum sums to the variance.
  std::vector<double> tapered_;  // Padded with zeros to a power of two.
  std::vector<std::complex<double>> spectrum_;
  kissfft<double> fft_;
};

}  // namespace eigenwatch
