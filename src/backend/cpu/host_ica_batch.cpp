#include "backend/cpu/host_ica_batch.hpp"

#include <algorithm>

#include "backend/cpu/host_team.hpp"
#include "common/ica_step.hpp"
#include "core/parallel.hpp"

namespace eigenwatch::cpu {

HostIcaBatch::HostIcaBatch(std::span<const IcaJob> jobs, const IcaSettings& settings)
    : settings_(settings) {
  for (const IcaJob& job : jobs) {
    const auto size = static_cast<int>(job.whitening->outputs);
    iterations_.push_back({size, job.start, Array<double>(ica_work_doubles(size))});
    iterations_.back().memory.resize(ica_state_doubles(size));
  }
}

bool HostIcaBatch::any_running() {
  return std::ranges::any_of(iterations_, [](const Iteration& it) { return it.progress.running; });
}

void HostIcaBatch::accumulate_contrast() {
  for (Index job = 0; job < std::ssize(iterations_); ++job) {
    Iteration& it = iterations_[job];
    if (it.progress.running) it.sums = sums_at(job, std::span(it.memory).first(it.size * it.size));
  }
}

void HostIcaBatch::newton_step() {
  parallel_for(std::ssize(iterations_), [&](Index job) {
    Iteration& it = iterations_[job];
    if (!it.progress.running) return;
    it.progress = eigenwatch::newton_step(HostTeam{}, settings_, it.sums.view(), it.state(),
                                          it.progress, it.work.data());
  });
}

std::vector<IcaOutcome> HostIcaBatch::outcomes() {
  std::vector<IcaOutcome> all;
  all.reserve(iterations_.size());
  for (Iteration& it : iterations_) {
    const IcaState state = it.state();
    all.push_back({{state.rotation, state.rotation + it.size * it.size},
                   {state.identifiable, state.identifiable + it.size},
                   it.progress});
  }
  return all;
}

}  // namespace eigenwatch::cpu
