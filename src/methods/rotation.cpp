#include "methods/rotation.hpp"

#include <algorithm>
#include <cmath>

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

/// A stream's sample, which is whitened afresh: the fixed point magnifies any error in that.
struct Rehearsal {
  IcaJob* job = nullptr;
  Index sample = 0;
  Dense covariance;  // Of the sample, under the stream's whitening.
  Projection whitening;
};

Dense weights_of(const Projection& projection) {
  return {projection.outputs, projection.channels(), projection.weights};
}

std::vector<Rehearsal> draw_rehearsals(Backend& backend, std::span<const Stream> streams,
                                       std::span<IcaJob* const> jobs) {
  std::vector<Rehearsal> rehearsals;
  std::vector<SampleJob> draws;
  std::vector<MomentsJob> passes;
  for (IcaJob* job : jobs) {
    const Index rows = streams[job->stream].rows();
    const Index count = rehearsal_rows(rows, job->whitening->outputs);
    if (count == 0) continue;
    rehearsals.push_back({job});
    draws.push_back({job->stream, sample_rows(rows, count)});
    passes.push_back({{0, {0, count}}, job->whitening->arithmetic});
  }
  const std::vector<Index> samples = backend.sample(draws);
  for (std::size_t r = 0; r < samples.size(); ++r)
    rehearsals[r].sample = passes[r].rows.stream = samples[r];

  std::vector<Moments> moments = backend.moments(passes);
  parallel_for(std::ssize(rehearsals), [&](Index r) {
    const Dense weights = weights_of(*rehearsals[r].job->whitening);
    const Dense scatter(weights.columns, weights.columns, std::move(moments[r].scatter));
    rehearsals[r].covariance = weights * scatter * weights.transposed();
    for (double& value : rehearsals[r].covariance.values)
      value /= static_cast<double>(moments[r].count);
    rehearsals[r].whitening = {std::move(moments[r].mean), {}, weights.rows, passes[r].products};
  });
  std::erase_if(rehearsals, [](const Rehearsal& r) {
    return !std::ranges::all_of(r.covariance.values, is_finite<double>);
  });
  return rehearsals;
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
  std::vector<Rehearsal> rehearsals = draw_rehearsals(backend, streams, jobs);
  std::vector<EigenJob> problems;
  problems.reserve(rehearsals.size());
  for (const Rehearsal& r : rehearsals) {
    problems.push_back({r.covariance.values.data(), std::vector<double>(r.covariance.rows, 1.0)});
  }
  const std::vector<Spectrum> spectra = backend.eigen(problems);

  std::vector<IcaJob> trials(rehearsals.size());
  parallel_for(std::ssize(rehearsals), [&](Index r) {
    constexpr double least_variance = 0.1;  // Below this, the sample has missed some rare event.
    if (spectra[r].values.empty() || spectra[r].values.back() < least_variance) return;
    Rehearsal& rehearsal = rehearsals[r];
    const Index size = rehearsal.covariance.rows;
    const Dense axes(size, size, spectra[r].vectors);
    // The symmetric correction turns the whitened axes least, so rotations carry over.
    const Dense correction = axes.transposed() * axes.scaled_rows(spectra[r].values, -0.5);
    rehearsal.whitening.weights = (correction * weights_of(*rehearsal.job->whitening)).values;
    trials[r] = {rehearsal.sample, &rehearsal.whitening, rehearsal.job->start};
  });
  std::erase_if(trials, [](const IcaJob& trial) { return trial.whitening == nullptr; });

  // The sample's own noise exceeds this tolerance.
  const IcaSettings rough{settings.contrast, settings.form, std::max(settings.tolerance, 3e-3),
                          std::min<Index>(settings.max_iterations, 40)};
  std::vector<IcaOutcome> outcomes = iterate(backend, trials, rough);
  auto outcome = outcomes.begin();
  for (Rehearsal& rehearsal : rehearsals) {
    if (!rehearsal.whitening.weights.empty()) rehearsal.job->start = std::move(outcome++->rotation);
  }
}

std::vector<IcaOutcome> iterate(Backend& backend, std::span<const IcaJob> jobs,
                                const IcaSettings& settings) {
  if (jobs.empty()) return {};
  const std::unique_ptr<IcaBatch> batch = backend.whiten(jobs, settings);
  // One read of the whitened rows per iteration; streams retire as they converge.
  while (batch->any_running()) {
    batch->accumulate_contrast();
    batch->newton_step();
  }
  return batch->outcomes();
}

}  // namespace eigenwatch
