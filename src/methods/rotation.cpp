#include "methods/rotation.hpp"

#include <algorithm>
#include <cmath>

#include "core/cancellation.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/sample.hpp"

namespace eigenwatch {
namespace {

/// Enough rows to tell `size` sources apart, or 0 where that would save little.
Index rehearsal_rows(Index rows, Index size) {
  const Index enough = std::max({Index{2048}, 128 * size, rows / 64});
  return size > 1 && rows >= 4 * enough ? enough : 0;
}

Dense weights_of(const Projection& projection) {
  return {projection.outputs, projection.channels(), projection.weights};
}

/// Corrects each job's whitening for its sample, since the fixed point magnifies any error in it.
/// A sample that cannot stand for its stream gets no weights.
std::vector<Projection> whiten_samples(Backend& backend, std::span<const IcaJob> jobs,
                                       std::span<const Rows> samples) {
  std::vector<MomentsJob> passes(jobs.size());
  for (std::size_t j = 0; j < jobs.size(); ++j)
    passes[j] = {samples[j], jobs[j].whitening->arithmetic};
  std::vector<Moments> moments = backend.moments(passes);

  std::vector<Dense> covariances(jobs.size());  // Under the stream's whitening.
  std::vector<EigenJob> problems(jobs.size());
  parallel_for(std::ssize(jobs), [&](Index j) {
    const Dense weights = weights_of(*jobs[j].whitening);
    const Dense scatter(weights.columns, weights.columns, std::move(moments[j].scatter));
    covariances[j] = weights * scatter * weights.transposed();
    std::vector<double>& values = covariances[j].values;
    for (double& value : values) value /= static_cast<double>(moments[j].count - 1);
    if (!std::ranges::all_of(values, is_finite<double>)) std::ranges::fill(values, 0.0);
    problems[j] = {values.data(), std::vector<double>(weights.rows, 1.0)};
  });
  const std::vector<Spectrum> spectra = backend.eigen(problems);

  std::vector<Projection> whitenings(jobs.size());
  parallel_for(std::ssize(jobs), [&](Index j) {
    constexpr double least_variance = 0.1;  // Below this, the sample has missed some rare event.
    if (spectra[j].values.empty() || spectra[j].values.back() < least_variance) return;
    const Index size = covariances[j].rows;
    const Dense axes(size, size, spectra[j].vectors);
    // The symmetric correction turns the whitened axes least, so rotations carry over.
    const Dense correction = axes.transposed() * axes.scaled_rows(spectra[j].values, -0.5);
    whitenings[j] = {std::move(moments[j].mean),
                     (correction * weights_of(*jobs[j].whitening)).values, size,
                     passes[j].products};
  });
  return whitenings;
}

}  // namespace

Dense starting_rotation(Index size, std::uint64_t seed, const Dense& guess) {
  Random random(seed);
  Dense rotation(size, size);
  for (Index k = 0; k < size; ++k) {
    const double length = k < guess.rows ? std::sqrt(guess.squared_length(k)) : 0;
    for (Index j = 0; j < size; ++j) {
      // A trace of the draw keeps a guess with dependent rows from collapsing.
      const double draw = random.uniform() - random.uniform();
      rotation(k, j) = length > 0 ? guess(k, j) / length + 1e-7 * draw : draw;
    }
  }
  orthonormalise(rotation);
  return rotation;
}

void improve_starts(Backend& backend, std::span<const Stream> streams,
                    std::span<IcaJob* const> jobs, const IcaSettings& settings) {
  std::vector<IcaJob*> chosen;
  std::vector<IcaJob> trials;
  std::vector<SampleJob> draws;
  for (IcaJob* job : jobs) {
    const Index rows = streams[job->stream].rows();
    const Index count = rehearsal_rows(rows, job->whitening->outputs);
    if (count == 0) continue;
    chosen.push_back(job);
    trials.push_back(*job);
    draws.push_back({job->stream, sample_rows(rows, count)});
  }
  std::vector<Rows> samples;
  for (const Index number : backend.sample(draws)) {
    samples.push_back({number, {0, std::ssize(draws[samples.size()].rows)}});
  }
  // The sample's own noise exceeds this tolerance.
  const IcaSettings rough{settings.contrast, settings.form, std::max(settings.tolerance, 3e-3),
                          std::min<Index>(settings.max_iterations, 40)};
  std::vector<IcaOutcome> outcomes = iterate_on_samples(backend, trials, samples, rough);
  for (std::size_t j = 0; j < chosen.size(); ++j)
    chosen[j]->start = std::move(outcomes[j].rotation);
}

std::vector<IcaOutcome> iterate_on_samples(Backend& backend, std::span<const IcaJob> jobs,
                                           std::span<const Rows> samples,
                                           const IcaSettings& settings) {
  const std::vector<Projection> whitenings = whiten_samples(backend, jobs, samples);
  std::vector<IcaJob> trials;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    if (whitenings[j].outputs > 0)
      trials.push_back({samples[j].stream, &whitenings[j], jobs[j].start});
  }
  std::vector<IcaOutcome> found = iterate(backend, trials, settings);
  std::vector<IcaOutcome> outcomes(jobs.size());
  auto next = found.begin();
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    outcomes[j] = whitenings[j].outputs > 0
                      ? std::move(*next++)
                      : IcaOutcome{jobs[j].start, std::vector<double>(jobs[j].whitening->outputs)};
  }
  return outcomes;
}

std::vector<IcaOutcome> iterate(Backend& backend, std::span<const IcaJob> jobs,
                                const IcaSettings& settings) {
  if (jobs.empty()) return {};
  const std::unique_ptr<IcaBatch> batch = backend.whiten(jobs, settings);
  // One read of the whitened rows per iteration; streams retire as they converge.
  while (batch->any_running()) {
    throw_if_cancelled();
    batch->accumulate_contrast();
    batch->newton_step();
  }
  return batch->outcomes();
}

}  // namespace eigenwatch
