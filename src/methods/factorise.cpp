#include "methods/factorise.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/isolation.hpp"
#include "core/random.hpp"
#include "methods/alternation.hpp"
#include "methods/factor_rule.hpp"
#include "methods/pca.hpp"
#include "methods/positive_pca.hpp"
#include "methods/top_k.hpp"

namespace eigenwatch {
namespace {

/// The search for a count of components ends here; more can be asked for by number.
constexpr Index most_tried_components = 16;

Index most_tried(const Training& training) {
  return std::clamp<Index>(std::min(training.varying_channels() / 2, training.marginals.count / 4),
                           1, most_tried_components);
}

/// The covariance whose leading components start a method.
Covariance covariance_for(const Training& training, const FitOptions& options) {
  const bool positive = options.method == Method::positive_pca;
  const bool scaled =
      positive ? options.scale : options.method == Method::fa && options.noise == Noise::diagonal;
  return {&training, training.origin(positive ? options.centre : options.method == Method::fa),
          channel_weights(training.frame, scaled ? training.frame.scale
                                                 : std::vector<double>(training.channels(), 1.0))};
}

/// Each signature is a leading component: scaled for fa, and cut to its larger part for the others.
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

/// Keeps these components, in this order.
void keep(Factors& factors, std::span<const Index> chosen) {
  factors.signatures = signatures_of(factors).pick_rows(chosen).values;
  for (std::vector<double>* values : {&factors.source_means, &factors.source_variances}) {
    *values = Dense(factors.n_components, 1, *values).pick_rows(chosen).values;
  }
  factors.n_components = std::ssize(chosen);
}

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

/// BIC. NMF has no likelihood, so there it is Bai and Ng's criterion, which counts the sources too.
double criterion(const Factors& factors, const Training& training, Method method) {
  const double n = training.rows(), d = static_cast<double>(training.varying_channels());
  const auto k = static_cast<double>(factors.n_components);
  if (method == Method::nmf) {
    const double floor = 1e-10 * dot(factors.source_means, factors.source_means);
    return std::log(std::max(factors.losses.back(), floor) / (1 - k / (d + 1))) +
           k * (n + d) / (n * d) * std::log(std::min(n, d));
  }
  return 2 * n * factors.losses.back() +
         (d * k - (method == Method::fa ? k * (k - 1) / 2 : 0)) * std::log(n);
}

/// Adds components until two more in a row have brought nothing.
Results<Factors> fit_best_order(Backend& backend, std::span<const TopKJob> problems,
                                std::span<const Spectrum> spectra, const FitOptions& options) {
  Results<Factors> best(problems.size());
  const auto training = [&](Index t) { return problems[t].covariance.training; };
  FitOptions rough = options;
  rough.tolerance = std::max(options.tolerance, 1e-3);
  std::vector<Index> searching = counting(std::ssize(problems));
  for (Index count = 1; !searching.empty(); ++count) {
    std::vector<AlternationJob> jobs;
    for (const Index t : searching)
      jobs.push_back(
          {training(t), first_guess(problems[t].covariance, spectra[t], count, options)});
    Results<Factors> tried = fit_from(backend, std::move(jobs), rough);
    for (std::size_t i = 0; i < searching.size(); ++i) {
      const Index t = searching[i];
      const auto merit = [&](const Result<Factors>& result) {
        return result.ok() ? criterion(result.value(), *training(t), options.method) : HUGE_VAL;
      };
      if (count == 1 || merit(tried[i]) < merit(best[t])) best[t] = std::move(tried[i]);
    }
    std::erase_if(searching, [&](Index t) {
      return !best[t].ok() || count == problems[t].count ||
             count == best[t].value().n_components + 2;
    });
  }
  const std::vector<Index> found = surviving(best);
  std::vector<AlternationJob> jobs;
  for (const Index t : found) jobs.push_back({training(t), best[t].value()});
  Results<Factors> polished = alternate(backend, jobs, options);
  for (std::size_t i = 0; i < found.size(); ++i) best[found[i]] = std::move(polished[i]);
  return best;
}

Results<Factors> fit_afresh(Backend& backend, std::span<const Training> trainings,
                            const FitOptions& options) {
  std::vector<TopKJob> problems;
  for (const Training& training : trainings) {
    problems.push_back({covariance_for(training, options),
                        options.components.value_or(most_tried(training)),
                        options.method == Method::fa ? 0.03 : 0.5});
  }
  const bool positive = options.method == Method::positive_pca;
  const std::vector<Spectrum> spectra =
      positive && options.components ? std::vector<Spectrum>() : top_k(backend, problems);
  if (positive) {  // It takes the count that ordinary PCA would.
    std::vector<PositivePcaJob> jobs;
    for (std::size_t t = 0; t < trainings.size(); ++t) {
      const Spread spread{trainings[t].marginals.count, trainings[t].varying_channels(),
                          problems[t].covariance.trace()};
      jobs.push_back({&trainings[t], options.components
                                         ? *options.components
                                         : choose_components(spectra[t].values, spread,
                                                             {.auto_components = true})});
    }
    return positive_pca(backend, jobs, options);
  }
  if (!options.components) return fit_best_order(backend, problems, spectra, options);
  std::vector<AlternationJob> jobs(trainings.size());
  parallel_for(std::ssize(jobs), [&](Index t) {
    jobs[t] = {&trainings[t],
               first_guess(problems[t].covariance, spectra[t], *options.components, options)};
  });
  return fit_from(backend, std::move(jobs), options);
}

Results<Factors> refit(Backend& backend, std::span<const Training> trainings,
                       const FitOptions& options, std::span<const Factors* const> starts) {
  std::vector<PositivePcaJob> searches;
  std::vector<AlternationJob> jobs;
  for (std::size_t t = 0; t < trainings.size(); ++t) {
    const Training& training = trainings[t];
    searches.push_back({&training, starts[t]->n_components, starts[t]});
    Factors& start = jobs.emplace_back(AlternationJob{&training, *starts[t]}).start;
    start.mean = training.origin(options.method == Method::fa);
    // Channels may have begun or ceased to vary.
    std::vector<double> squares = start.noise;
    for (Index c = 0; c < training.channels(); ++c)
      squares[c] =
          squares[c] > 0 ? squares[c] * training.rows() : training.squares(c, start.mean[c]);
    set_noise(start, training, std::move(squares), options.noise);
    start.signatures = signatures_of(start)
                           .scaled_columns(channel_weights(
                               training.frame, std::vector<double>(training.channels(), 1.0)))
                           .values;
  }
  return options.method == Method::positive_pca ? positive_pca(backend, searches, options)
                                                : alternate(backend, jobs, options);
}

/// Sorts the components by what they explain, and drops those that are empty.
void arrange(Result<Factors>& result, const FitOptions& options) {
  Factors& factors = result.value();
  Dense signatures = signatures_of(factors);
  std::vector<double> strength(signatures.rows);
  for (Index k = 0; k < signatures.rows; ++k) {
    strength[k] = signatures.squared_length(k) *
                  (factors.source_variances[k] + std::pow(factors.source_means[k], 2));
    const double sign = leading_sign(signatures.row(k));
    for (double& value : signatures.row(k)) value *= sign;
  }
  factors.signatures = std::move(signatures.values);
  std::vector<Index> order = counting(factors.n_components);
  std::ranges::stable_sort(order, std::greater{}, [&](Index k) { return strength[k]; });
  while (order.size() > 1 && strength[order.back()] == 0) order.pop_back();
  if (options.components > std::ssize(order)) {
    result.notes.push_back(
        fmt::format("the data has room for only {} of the {} components asked for", order.size(),
                    *options.components));
  }
  if (!options.components && factors.n_components == most_tried_components) {
    result.notes.push_back(
        fmt::format("the search for a count of components ends at {}; more may fit better",
                    most_tried_components));
  }
  keep(factors, order);
}

/// Throws Error where the rows do not suit the method. Returns what the user should know.
std::vector<std::string> check_for_factors(const Training& training, const Stream& stream,
                                           const FitOptions& options) {
  const Index room = std::min(training.varying_channels(), training.marginals.count / 2);
  if (options.components > room) {
    throw Error(room < training.varying_channels() ? Status::too_few_rows : Status::wrong_channels,
                fmt::format("{0} components need {0} varying channels and {1} complete rows, and "
                            "there are {2} and {3}",
                            *options.components, 2 * *options.components,
                            training.varying_channels(), training.marginals.count));
  }
  const Marginals& marginals = training.marginals;
  const Index c = std::ranges::min_element(marginals.least) - marginals.least.begin();
  if ((options.method != Method::nmf && options.method != Method::mfica) || marginals.least[c] >= 0)
    return {};
  const std::string place = fmt::format("channel \"{}\" falls to {:.4g}",
                                        stream.channel_names().names[c], marginals.least[c]);
  // Mean-field ICA has Gaussian noise, which takes a quiet channel below zero but not its mean.
  double level = 0, spread = 0;
  bool is_noise = options.method == Method::mfica;
  for (Index i = 0; i < training.channels(); ++i) {
    const double deviation = std::sqrt(marginals.scatter[i] / training.rows());
    is_noise = is_noise && marginals.mean[i] >= -deviation * (0.1 + 6 / std::sqrt(training.rows()));
    level += marginals.mean[i];
    spread += deviation;
  }
  if (is_noise && level > 0.2 * spread) return {place + "; values below zero are taken for noise"};
  throw Error(Status::bad_input, place +
                                     ", and this method needs values that are not negative; give "
                                     "it magnitudes or energies, or use pca or fa");
}

}  // namespace

Results<Survey> survey_for_factors(Backend& backend, std::span<const Stream> streams,
                                   const std::vector<Index>& chosen, const FitOptions& options,
                                   Index parts) {
  Results<Survey> surveys =
      survey(backend, streams, chosen, {.components = options.components}, parts);
  for_each_isolated(surveys, surviving(surveys), [&](Index s) {
    std::ranges::move(check_for_factors(surveys[s].value().training, streams[s], options),
                      std::back_inserter(surveys[s].notes));
  });
  return surveys;
}

Results<Factors> factorise(Backend& backend, std::span<const Training> trainings,
                           const FitOptions& options, std::span<const Factors* const> starts) {
  Results<Factors> results = starts.empty() ? fit_afresh(backend, trainings, options)
                                            : refit(backend, trainings, options, starts);
  for_each_isolated(results, surviving(results), [&](Index t) {
    if (starts.empty()) arrange(results[t], options);
    if (!results[t].value().converged) {
      results[t].notes.push_back(
          fmt::format("the fit was still improving after {} iterations", options.max_iterations));
    }
  });
  return results;
}

}  // namespace eigenwatch
