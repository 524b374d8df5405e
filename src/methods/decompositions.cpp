#include "methods/decompositions.hpp"

#include "core/isolation.hpp"
#include "methods/factorise.hpp"
#include "methods/pca.hpp"
#include "methods/standardise.hpp"
#include "methods/wide_pca.hpp"

namespace eigenwatch {

Results<Pca> principal_components(Backend& backend, std::span<const Stream> streams,
                                  const PcaOptions& options) {
  const auto [wide, narrow] = split_positions(counting(std::ssize(streams)), [&](Index s) {
    const Index rows = streams[s].rows(), channels = streams[s].channels();
    return rows <= channels || channels > max_covariance_channels ||
           suits_top_k(rows, channels, options);
  });
  Results<Pca> results(streams.size());
  Results<Decomposition> decompositions = decompose(backend, streams, narrow, options, 1);
  for_each_isolated(results, narrow, [&](Index s) {
    results[s] = std::move(decompositions[s].value().pca);
    results[s].notes = training_notes(results[s].value(), streams[s]);
  });
  if (!wide.empty()) {
    const Results<Survey> surveys = survey(backend, streams, wide, options, 1);
    Results<Pca> found = wide_pca(backend, trainings_of(surveys), options);
    scatter_results(found, surveys, wide, results);
  }
  return results;
}

Results<Factors> factors_of(Backend& backend, std::span<const Stream> streams,
                            const FitOptions& options) {
  const std::vector<Index> all = counting(std::ssize(streams));
  const Results<Survey> surveys = survey_for_factors(backend, streams, all, options, 1);
  Results<Factors> found = factorise(backend, trainings_of(surveys), options),
                   results(streams.size());
  scatter_results(found, surveys, all, results);
  return results;
}

}  // namespace eigenwatch
