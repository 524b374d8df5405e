#include "frames/window_features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace eigenwatch {

WindowFeatures::WindowFeatures(const Framing& framing)
    : rms_(framing.rms),
      taper_(*framing.window),
      tapered_(std::bit_ceil(taper_.size())),
      spectrum_(tapered_.size() / 2),
      fft_(spectrum_.size(), false) {
  double energy = 0;
  for (Index i = 0; double& weight : taper_) {
    weight = 1 - std::cos(2 * std::numbers::pi * i++ / *framing.window);
    energy += weight * weight;
  }
  const double scale = 1 / std::sqrt(energy * tapered_.size());
  for (double& weight : taper_) weight *= scale;
}

void WindowFeatures::compute(std::span<const double> window, std::span<double> features) {
  const double mean = std::reduce(window.begin(), window.end()) / window.size();
  const double mean_square =
      std::transform_reduce(window.begin(), window.end(), window.begin(), 0.0) / window.size();
  if (!std::isfinite(mean_square)) return std::fill(features.begin(), features.end(), NAN);
  if (rms_) features[0] = std::sqrt(mean_square);

  const std::span powers = features.subspan(rms_ ? 1 : 0);
  if (powers.empty()) return;
  sum_bands(window, mean, powers);
  // A sensor that falls silent must read as very quiet, not as a gap.
  using Limits = std::numeric_limits<double>;
  const double floor = std::max(mean_square * Limits::epsilon() * Limits::epsilon(), Limits::min());
  for (double& power : powers) power = std::log10(std::max(power, floor));
}

void WindowFeatures::sum_bands(std::span<const double> window, double mean,
                               std::span<double> powers) {
  for (std::size_t i = 0; i < window.size(); ++i) tapered_[i] = (window[i] - mean) * taper_[i];
  fft_.transform_real(tapered_.data(), spectrum_.data());

  // A band holds the line on its upper edge. Every line but the last has a mirror image, and the
  // last is packed beside the mean's.
  const std::size_t lines = spectrum_.size();
  for (std::size_t band = 0, line = 1; band < powers.size(); ++band) {
    const std::size_t last = std::min((band + 1) * lines / powers.size(), lines - 1);
    powers[band] = 0;
    for (; line <= last; ++line) powers[band] += 2 * std::norm(spectrum_[line]);
  }
  powers.back() += spectrum_[0].imag() * spectrum_[0].imag();
}

}  // namespace eigenwatch
