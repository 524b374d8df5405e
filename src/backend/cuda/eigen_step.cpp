#include <algorithm>
#include <cmath>
#include <map>

#include "backend/cuda/check.hpp"
#include "backend/cuda/steps.hpp"
#include "core/parallel.hpp"
#include "cuda/standardise.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {
namespace {

struct Problem {
  const EigenJob* job;
  Spectrum* spectrum;

  Index channels() const { return std::ssize(job->weights); }
};

/// The power of two that brings the largest variance near 1, so that neither the solver's
/// tolerances nor its range can depend on the units.
double normalising_scale(const Problem& problem) {
  double largest = 0;
  for (Index c = 0; c < problem.channels(); ++c) {
    const double weight = problem.job->weights[c];
    if (weight == 0) continue;
    const double variance = problem.job->scatter[c * (problem.channels() + 1)] * weight * weight;
    largest = std::max(largest, std::abs(variance));
  }
  return std::isnormal(largest) ? std::ldexp(1.0, -std::ilogb(largest)) : 1;
}

std::vector<StandardiseTask> upload(Lane& lane, std::span<const Problem> problems, Index size) {
  Packing packing;
  std::vector<KeptChannel> kept;
  for (const Problem& problem : problems) {
    packing.add(problem.channels() * problem.channels(), sizeof(double));
    for (Index c = 0; c < problem.channels(); ++c) {
      if (const double weight = problem.job->weights[c]; weight != 0) kept.push_back({weight, c});
    }
  }
  const std::byte* scatters = lane.upload(packing, [&](Index p, RowRange items, std::byte* pinned) {
    pack_items(problems[p].job->scatter, items, pinned);
  });
  const KeptChannel* all_kept = lane.upload(kept);

  std::vector<StandardiseTask> tasks;
  tasks.reserve(problems.size());
  for (Index p = 0; p < std::ssize(problems); ++p) {
    tasks.push_back({reinterpret_cast<const double*>(scatters + packing.parts()[p].offset),
                     all_kept + p * size, static_cast<int>(problems[p].channels()),
                     normalising_scale(problems[p])});
  }
  return tasks;
}

/// Problems that all keep `size` channels.
void solve(Lane& lane, std::span<const Problem> problems, Index size) {
  const Arena::Scope scope(lane.arena());
  const Index count = std::ssize(problems);
  const std::vector<StandardiseTask> tasks = upload(lane, problems, size);

  enum Part { vectors, values, flags };
  const Index row_bytes = size * Index{sizeof(double)};
  Packing results;
  results.add(count * size, row_bytes);
  const Index values_at = results.add(count, row_bytes);
  const Index flags_at = results.add(2 * count, sizeof(int));
  std::byte* const device = lane.arena().allocate(results.bytes());
  const EigenBatch batch{size, count, reinterpret_cast<double*>(device),
                         reinterpret_cast<double*>(device + values_at),
                         reinterpret_cast<int*>(device + flags_at)};
  check(standardise(lane.upload(tasks), static_cast<int>(count), static_cast<int>(size),
                    batch.matrices, batch.failed + count, lane.stream()),
        "standardising");
  lane.eigensolver().solve(batch, lane.arena());

  parallel_for(count, [&](Index p) {
    *problems[p].spectrum = {std::vector<double>(size), std::vector<double>(size * size)};
  });
  std::vector<int> failed_then_refused(2 * count);
  lane.download(results, device, [&](Index part, RowRange items, const std::byte* pinned) {
    if (part == flags) return unpack_items(pinned, items, sizeof(int), failed_then_refused.data());
    // cuSOLVER's order is ascending.
    const auto* row = reinterpret_cast<const double*>(pinned);
    for (Index i = items.first; i < items.end(); ++i, row += size) {
      if (part == vectors) {
        std::copy_n(row, size, &problems[i / size].spectrum->vectors[(size - 1 - i % size) * size]);
      } else {
        std::transform(row, row + size, problems[i].spectrum->values.rbegin(),
                       [&](double value) { return value / tasks[i].scale; });
      }
    }
  });
  for (Index i = 0; i < 2 * count; ++i) {
    if (failed_then_refused[i] != 0) *problems[i % count].spectrum = {};
  }
}

}  // namespace

std::vector<Spectrum> eigen_step(Lane& lane, std::span<const EigenJob> jobs) {
  std::vector<Spectrum> spectra(jobs.size());
  std::map<Index, std::vector<Problem>> by_size;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    const Index size = std::ssize(jobs[j].weights) - std::ranges::count(jobs[j].weights, 0.0);
    if (size > 0) by_size[size].push_back({&jobs[j], &spectra[j]});
  }
  for (const auto& [size, problems] : by_size) {
    const Index widest = std::ranges::max(problems, {}, &Problem::channels).channels();
    const Index problem_bytes = (widest * widest + size * size) * Index{sizeof(double)};
    const Chunks rounds = Chunks::of_at_most(
        std::max<Index>(lane.budget().scratch / problem_bytes, 1), std::ssize(problems));
    for (Index r = 0; r < rounds.count(); ++r) {
      solve(lane, std::span(problems).subspan(rounds[r].first, rounds[r].count), size);
    }
  }
  return spectra;
}

}  // namespace eigenwatch::cuda
