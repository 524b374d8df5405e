#include "methods/factor_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/isolation.hpp"
#include "core/random.hpp"
#include "methods/factor_rule.hpp"

namespace eigenwatch {
namespace {

/// NMF's result as a start for mean-field ICA, whose sources have mean 1.
void adopt_for_mean_field(Factors& factors, const Training& training, Noise noise) {
  const double least_mean = 1e-6 * std::ranges::max(factors.source_means);
  for (double& mean : factors.source_means) mean = std::max(mean, least_mean);
  factors.signatures = signatures_of(factors).scaled_rows(factors.source_means, 1).values;
  std::ranges::fill(factors.source_means, 1.0);
  std::ranges::fill(factors.source_variances, 1.0);
  for (double& variance : factors.noise) variance *= training.rows();
  set_noise(factors, training, factors.noise, noise);
}

}  // namespace

Covariance covariance_for(const Training& training, const FitOptions& options) {
  const bool positive = options.method == Method::positive_pca;
  const bool scaled =
      positive ? options.scale : options.method == Method::fa && options.noise == Noise::diagonal;
  return {&training, training.origin(positive ? options.centre : options.method == Method::fa),
          channel_weights(training.frame, scaled ? training.frame.scale
                                                 : std::vector<double>(training.channels(), 1.0))};
}

Factors first_guess(const Covariance& covariance, const Spectrum& spectrum, Index count,
                    const FitOptions& options) {
  const Training& training = *covariance.training;
  const Index d = training.channels(), found = std::min(count, std::ssize(spectrum.values));
  const double rest =
      covariance.trace() - std::reduce(spectrum.values.begin(), spectrum.values.begin() + found);
  const double noise = std::max(rest, 1e-6 * covariance.trace()) /
                       static_cast<double>(std::max<Index>(training.varying_channels() - count, 1));
  Dense signatures(count, d);
  std::vector<double> squares(d);
  Random random(options.seed);
  for (Index k = 0; k < count; ++k) {
    const std::span<double> signature = signatures.row(k);
    if (k < found) std::copy_n(spectrum.vectors.begin() + k * d, d, signature.begin());
    double balance = 0;
    for (const double value : signature) balance += value * std::abs(value);
    for (Index c = 0; c < d; ++c) {
      if (covariance.weights[c] == 0) continue;
      squares[c] = training.rows() * noise / std::pow(covariance.weights[c], 2);
      const double trace =
          0.01 * random.uniform() / std::sqrt(static_cast<double>(d));  // So that none is empty.
      signature[c] =
          options.method == Method::fa
              ? (k < found
                     ? signature[c] * std::sqrt(std::max(spectrum.values[k] - noise, 0.01 * noise))
                     : trace * std::sqrt(noise)) /
                    covariance.weights[c]
              : std::max(balance < 0 ? -signature[c] : signature[c], 0.0) + trace;
    }
    if (options.method != Method::fa) normalise(signature);
  }
  Factors guess{
      .mean = covariance.origin,
      .scale = std::vector<double>(d, 1.0),
      .signatures = std::move(signatures.values),
      .source_means = std::vector<double>(count),
      .source_variances = std::vector<double>(count, options.method == Method::fa ? 1 : 0),
      .n_components = count};
  set_noise(guess, training, std::move(squares), options.noise);
  return guess;
}

Results<Factors> fit_from(Backend& backend, std::vector<AlternationJob> jobs,
                          const FitOptions& options) {
  if (options.method == Method::mfica) {
    const FitOptions rough{.method = Method::nmf, .tolerance = 1e-3, .max_iterations = 40};
    Results<Factors> starts = alternate(backend, jobs, rough);
    for (const Index j : surviving(starts)) {
      adopt_for_mean_field(starts[j].value(), *jobs[j].training, options.noise);
      jobs[j].start = std::move(starts[j]).value();
    }
  }
  return alternate(backend, jobs, options);
}

}  // namespace eigenwatch
