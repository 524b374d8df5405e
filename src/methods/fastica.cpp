#include "methods/fastica.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/isolation.hpp"
#include "methods/follow.hpp"
#include "methods/projections.hpp"
#include "methods/rotation.hpp"
#include "methods/standardise.hpp"

namespace eigenwatch {
namespace {

/// The principal components that are to be separated.
struct Subspace {
  Projection whitening;
  Dense colouring;     // Row k is whitened component k's pattern over the standardised channels.
  Dense earlier = {};  // The directions of a warm start's components.
};

Subspace choose_subspace(const Pca& pca, Span span, const IcaOptions& options) {
  const Index d = pca.channels();
  const Index first = span == Span::minor ? pca.n_components : 0;
  const Index available =
      std::min(numerical_rank(pca), span == Span::leading ? pca.n_components : d) - first;
  if (available < 1) {
    throw Error(Status::wrong_channels,
                fmt::format("the {} leading components leave no minor ones to separate", first));
  }
  const Index size = std::min(options.components.value_or(available), available);
  Projection whitening =
      whitening_projection(pca, {pca.eigenvalues.begin(), pca.eigenvalues.begin() + first + size});
  whitening.weights.erase(whitening.weights.begin(), whitening.weights.begin() + first * d);
  whitening.outputs = size;
  const Dense axes = loadings_of(pca, first, size);
  return {std::move(whitening), axes.scaled_rows(std::span(pca.eigenvalues).subspan(first), 0.5)};
}

/// An earlier result's components, as directions in this subspace.
Dense directions_of(const Ica& earlier, const Pca& pca, const Subspace& subspace) {
  if (earlier.channels() != pca.channels()) {
    throw Error(Status::wrong_channels,
                fmt::format("the warm start has {} channels and this stream has {}",
                            earlier.channels(), pca.channels()));
  }
  Dense unmixing(earlier.n_components, pca.channels(), earlier.unmixing);
  for (Index k = 0; k < unmixing.rows; ++k) {
    for (Index c = 0; c < unmixing.columns; ++c) unmixing(k, c) *= pca.scale[c];
  }
  return unmixing * subspace.colouring.transposed();
}

struct Arrangement {
  Dense rotation;
  std::vector<Index> identified;
};

/// Puts the rotation's rows in the order, and gives them the signs, that Ica promises.
Arrangement arranged(const IcaOutcome& outcome, const Subspace& subspace) {
  const Index size = subspace.colouring.rows;
  Dense rotation(size, size, outcome.rotation);
  Dense patterns = rotation * subspace.colouring;
  const std::vector<Match> matches = match_directions(rotation, subspace.earlier);
  std::vector<std::tuple<Index, double, double>> keys(size);
  for (Index k = 0; k < size; ++k) {
    keys[k] = {-matches[k].earlier, outcome.identifiable[k], patterns.squared_length(k)};
    const bool is_new = matches[k].earlier == subspace.earlier.rows;
    const double sign = is_new ? leading_sign(patterns.row(k)) : matches[k].sign;
    for (double& value : rotation.row(k)) value *= sign;
  }
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index i, Index j) { return keys[i] > keys[j]; });
  Arrangement arrangement{rotation.pick_rows(order)};
  for (Index k = 0; k < size; ++k) {
    if (outcome.identifiable[order[k]] != 0) arrangement.identified.push_back(k);
  }
  return arrangement;
}

std::vector<std::string> notes_on(const Ica& ica, const IcaOptions& options) {
  std::vector<std::string> notes;
  if (options.components > ica.n_components) {
    notes.push_back(fmt::format("the data has room for only {} of the {} components asked for",
                                ica.n_components, *options.components));
  }
  if (!ica.converged) {
    notes.push_back(
        fmt::format("FastICA had not converged after {} iterations, with {} of {} components "
                    "identified; allow it more",
                    ica.iterations, ica.n_identifiable(), ica.n_components));
  } else if (ica.n_identifiable() < ica.n_components) {
    notes.push_back(
        fmt::format("{} of {} components are identifiable; the others are too close to Gaussian, "
                    "and depend on the seed",
                    ica.n_identifiable(), ica.n_components));
  }
  return notes;
}

Result<Separation> assemble(const Pca& pca, const Subspace& subspace, const IcaOutcome& outcome,
                            const IcaOptions& options) {
  if (!std::ranges::all_of(outcome.rotation, is_finite<double>)) {
    throw Error(Status::numerical_error, "FastICA's rotation is not finite");
  }
  auto [rotation, identified] = arranged(outcome, subspace);
  Dense mixing = (rotation * subspace.colouring).transposed();
  for (Index c = 0; c < mixing.rows; ++c) {
    for (double& value : mixing.row(c)) value *= pca.scale[c];
  }
  Ica ica{.mean = pca.mean,
          .unmixing =
              (rotation * Dense(rotation.rows, pca.channels(), subspace.whitening.weights)).values,
          .mixing = std::move(mixing.values),
          .n_components = rotation.rows,
          .identified = std::move(identified),
          .iterations = outcome.progress.iterations,
          .change = outcome.progress.change,
          .converged = outcome.progress.converged};
  std::vector<std::string> notes = notes_on(ica, options);
  Result<Separation> result = Separation{std::move(ica), std::move(rotation)};
  result.notes = std::move(notes);
  return result;
}

}  // namespace

Results<Separation> separate(Backend& backend, std::span<const Stream> streams,
                             const Results<Decomposition>& decompositions, Span span,
                             const IcaOptions& options, const WarmStart& warm_start,
                             std::span<const Rows> samples) {
  Results<Separation> results(streams.size());
  std::vector<Subspace> subspaces(streams.size());
  std::vector<IcaJob> jobs(streams.size());
  for_each_isolated(results, [&](Index s) {
    const Pca& pca = decompositions[s].value().pca;
    subspaces[s] = choose_subspace(pca, span, options);
    if (warm_start(s)) subspaces[s].earlier = directions_of(*warm_start(s), pca, subspaces[s]);
    jobs[s] = {s, &subspaces[s].whitening,
               starting_rotation(subspaces[s].whitening.outputs, options.seed, subspaces[s].earlier)
                   .values};
    results[s] = Separation{};
  });
  std::erase_if(jobs, [](const IcaJob& job) { return job.whitening == nullptr; });

  const IcaSettings settings{options.contrast, options.form, options.tolerance,
                             options.max_iterations};
  std::vector<IcaJob*> cold;
  std::vector<Rows> stand_ins;
  for (IcaJob& job : jobs) {
    if (!samples.empty()) stand_ins.push_back(samples[job.stream]);
    if (!warm_start(job.stream)) cold.push_back(&job);
  }
  improve_starts(backend, streams, cold, settings);
  const std::vector<IcaOutcome> outcomes =
      samples.empty() ? iterate(backend, jobs, settings)
                      : iterate_on_samples(backend, jobs, stand_ins, settings);

  const std::vector<Index> separated = surviving(results);
  for_each_isolated(results, separated, [&](Index s) {
    const IcaOutcome& outcome =
        outcomes[std::ranges::lower_bound(separated, s) - separated.begin()];
    results[s] = assemble(decompositions[s].value().pca, subspaces[s], outcome, options);
  });
  return results;
}

Results<Ica> fastica(Backend& backend, std::span<const Stream> streams, const IcaOptions& options,
                     const WarmStart& warm_start) {
  const PcaOptions pca_options{
      .components = options.minor_only ? options.leading : options.components,
      .scale = options.scale};
  const Results<Decomposition> decompositions =
      decompose(backend, streams, counting(std::ssize(streams)), pca_options, 1);
  Results<Separation> separations =
      separate(backend, streams, decompositions, options.minor_only ? Span::minor : Span::all,
               options, warm_start);
  Results<Ica> results(streams.size());
  for_each_isolated(results, [&](Index s) {
    results[s] = std::move(separations[s].value().ica);
    results[s].notes = training_notes(decompositions[s].value().pca, streams[s]);
    std::ranges::move(separations[s].notes, std::back_inserter(results[s].notes));
  });
  return results;
}

Projection unmixing_projection(const Ica& ica) {
  const bool float32_will_do =
      std::ranges::all_of(ica.unmixing, [](double weight) { return std::abs(weight) < 1e18; }) &&
      std::ranges::all_of(ica.mixing, [](double weight) { return std::abs(weight) < 1e18; }) &&
      std::ranges::all_of(ica.mean, [](double mean) { return std::abs(mean) < 1e36; });
  return {ica.mean, ica.unmixing, ica.n_components,
          float32_will_do ? Precision::float32 : Precision::float64};
}

Projection mixing_projection(const Ica& ica) {
  return {std::vector<double>(ica.n_components), ica.mixing, ica.channels(), Precision::float64,
          ica.mean};
}

}  // namespace eigenwatch
