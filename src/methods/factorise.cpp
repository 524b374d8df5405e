#include "methods/factorise.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/isolation.hpp"
#include "methods/factor_order.hpp"
#include "methods/factor_rule.hpp"
#include "methods/pca.hpp"
#include "methods/positive_pca.hpp"

namespace eigenwatch {
namespace {

/// Keeps these components, in this order.
void keep(Factors& factors, std::span<const Index> chosen) {
  factors.signatures = signatures_of(factors).pick_rows(chosen).values;
  for (std::vector<double>* values : {&factors.source_means, &factors.source_variances}) {
    *values = Dense(factors.n_components, 1, *values).pick_rows(chosen).values;
  }
  factors.n_components = std::ssize(chosen);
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

/// Adds to another signature each one that the noise hides, or whose difference from that one the
/// noise hides. Returns whether there were any.
bool merge_hidden_signatures(Factors& factors, const Training& training) {
  constexpr double least_visible = 0.1;  // In noise variances, summed over the channels.
  const Index count = factors.n_components;
  const Dense gram(count, count, source_rule(factors, training.marginals.mean).gram);
  Dense signatures = signatures_of(factors);
  std::vector<Index> order = counting(count), kept;
  std::ranges::stable_sort(order, std::greater{}, [&](Index k) { return gram(k, k); });
  for (const Index k : order) {
    const auto twin = std::ranges::find_if(kept, [&](Index j) {
      return gram(k, k) - gram(j, k) * gram(j, k) / gram(j, j) < least_visible;
    });
    if (twin == kept.end()) {
      kept.push_back(k);
    } else {
      add_scaled(signatures.row(*twin), 1, signatures.row(k));
    }
  }
  if (std::ssize(kept) == count) return false;
  factors.signatures = std::move(signatures.values);
  keep(factors, kept);
  return true;
}

/// Mean-field ICA with too many components leaves some dead and makes twins of others.
void prune(Backend& backend, std::span<const Training> trainings, const FitOptions& options,
           Results<Factors>& results) {
  std::vector<Index> pruned = surviving(results);
  std::erase_if(
      pruned, [&](Index t) { return !merge_hidden_signatures(results[t].value(), trainings[t]); });
  std::vector<AlternationJob> jobs;
  for (const Index t : pruned) jobs.push_back({&trainings[t], results[t].value()});
  Results<Factors> polished = alternate(backend, jobs, options);
  for (std::size_t i = 0; i < pruned.size(); ++i) results[pruned[i]] = std::move(polished[i]);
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
    result.notes.push_back(fewer_components_note(std::ssize(order), *options.components));
  }
  if (!options.components && factors.n_components == most_tried_components) {
    result.notes.push_back(
        fmt::format("the search for a count of components ends at {}; more may fit better",
                    most_tried_components));
  }
  keep(factors, order);
}

}  // namespace

Results<Factors> factorise(Backend& backend, std::span<const Training> trainings,
                           const FitOptions& options, std::span<const Factors* const> starts) {
  Results<Factors> results = starts.empty() ? fit_afresh(backend, trainings, options)
                                            : refit(backend, trainings, options, starts);
  if (starts.empty() && options.method == Method::mfica)
    prune(backend, trainings, options, results);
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
