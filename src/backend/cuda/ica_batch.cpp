#include <algorithm>
#include <map>

#include "backend/cuda/check.hpp"
#include "backend/cuda/contrast_pass.hpp"
#include "backend/cuda/steps.hpp"
#include "backend/cuda/whitener.hpp"
#include "backend/cuda/work_list.hpp"
#include "cuda/newton.hpp"

namespace eigenwatch::cuda {
namespace {

/// All that the streams keep between passes, in the lane's arena.
class Separations {
 public:
  Separations(Lane& lane, std::span<const IcaJob> jobs) : lane_(lane) {
    std::vector<double> states;
    Packing scratch;
    for (const IcaJob& job : jobs) {
      const auto size = static_cast<int>(job.whitening->outputs);
      tasks_.push_back({size});
      states.insert(states.end(), job.start.begin(), job.start.end());
      states.resize(state_doubles_ += ica_state_doubles(size));
      scratch.add(SumsLayout{size}.values(), sizeof(double));
      scratch.add(size > tuning::narrow_channels ? ica_work_doubles(size) : 0, sizeof(double));
    }
    double* state = states_ = lane.upload(states);
    IcaProgress* progress = progress_ = lane.upload(std::vector<IcaProgress>(jobs.size()));
    std::byte* const memory = lane.arena().allocate(scratch.bytes());
    auto next_part = [&, part = scratch.parts().begin()]() mutable {
      const Packing::Part& taken = *part++;
      return taken.items > 0 ? reinterpret_cast<double*>(memory + taken.offset) : nullptr;
    };

    std::map<int, WorkList<NewtonTask>> by_width;
    for (NewtonTask& task : tasks_) {
      task = {task.size, next_part(), state, progress++, next_part()};
      state += ica_state_doubles(task.size);
      by_width[fused_width(task.size)].add(task, 1);
    }
    for (const auto& [width, work] : by_width) steps_.emplace_back(width, work.upload(lane));
  }

  int size(Index job) const { return tasks_[job].size; }
  /// One per job.
  const IcaProgress* progress() const { return progress_; }

  ContrastTask contrast_task(Index job, const WhitenedRows& rows) const {
    const NewtonTask& task = tasks_[job];
    return {rows, IcaState(task.state, task.size).rotation, task.progress, task.sums};
  }

  void queue_steps(const IcaSettings& settings) const {
    for (const auto& [width, work] : steps_) {
      check(take_newton_steps(work, width, settings, lane_.stream()), "updating rotations");
    }
  }

  std::vector<IcaOutcome> outcomes() const {
    std::vector<double> states = lane_.download(states_, state_doubles_);
    const std::vector<IcaProgress> progress = lane_.download(progress_, std::ssize(tasks_));
    std::vector<IcaOutcome> outcomes;
    outcomes.reserve(tasks_.size());
    for (const NewtonTask& task : tasks_) {
      const IcaState state(&states[task.state - states_], task.size);
      outcomes.push_back({{state.rotation, state.rotation + Index{task.size} * task.size},
                          {state.identifiable, state.identifiable + task.size},
                          progress[outcomes.size()]});
    }
    return outcomes;
  }

 private:
  Lane& lane_;
  std::vector<NewtonTask> tasks_;
  std::vector<std::pair<int, Work<NewtonTask>>> steps_;
  double* states_ = nullptr;
  Index state_doubles_ = 0;
  IcaProgress* progress_ = nullptr;
};

/// Narrow streams with a whitened copy iterate without the host, which only queues launches and
/// reads their progress an iteration late. For the others the host plans every pass.
class CudaIcaBatch final : public IcaBatch {
 public:
  CudaIcaBatch(Lane& lane, BatchRows& rows, std::span<const IcaJob> jobs,
               const IcaSettings& settings)
      : lane_(lane),
        scope_(lane.arena()),
        settings_(settings),
        jobs_(std::ssize(jobs)),
        separations_(lane, jobs),
        whitener_(lane, rows, jobs, settings.tolerance),
        fused_pass_(lane, fused_tasks()) {
    for (Index job = 0; job < jobs_; ++job) {
      if (!is_fused(job)) planned_by_host_.push_back(job);
    }
  }

  ~CudaIcaBatch() override {
    const CurrentDevice current(ordinal(), std::nothrow);
    lane_.drain();
  }

  bool any_running() override {
    if (jobs_ == 0) return false;
    const CurrentDevice current(ordinal());
    lane_.mailbox().post(separations_.progress());
    // A pass that the host plans costs more than waiting to hear whether it is needed.
    const auto* const progress =
        reinterpret_cast<const IcaProgress*>(lane_.mailbox().read(planned_by_host_.empty()));
    std::erase_if(planned_by_host_, [&](Index job) { return !progress[job].running; });
    return std::ranges::any_of(std::span(progress, jobs_), &IcaProgress::running);
  }

  void accumulate_contrast() override {
    const CurrentDevice current(ordinal());
    fused_pass_.queue(settings_.contrast);
    whitener_.for_each_wave(planned_by_host_, [&](std::span<const WhitenedPiece> wave) {
      std::vector<ContrastTask> tasks;
      for (const auto& [job, rows] : wave) tasks.push_back(separations_.contrast_task(job, rows));
      run_contrast_pass(lane_, tasks, settings_.contrast);
    });
  }

  void newton_step() override {
    const CurrentDevice current(ordinal());
    separations_.queue_steps(settings_);
  }

  std::vector<IcaOutcome> outcomes() override {
    const CurrentDevice current(ordinal());
    return separations_.outcomes();
  }

  ContrastSums sums_at(Index job, std::span<const double> rotation) override {
    const CurrentDevice current(ordinal());
    const Arena::Scope scope(lane_.arena());
    const SumsLayout layout{separations_.size(job)};
    const double* const on_device = lane_.upload(std::vector(rotation.begin(), rotation.end()));
    double* const total = lane_.upload(std::vector<double>(layout.values()));
    whitener_.for_each_wave({&job, 1}, [&](std::span<const WhitenedPiece> wave) {
      const ContrastTask task{wave.front().rows, on_device, nullptr, total};
      run_contrast_pass(lane_, {&task, 1}, settings_.contrast);
    });
    const std::vector<double> values = lane_.download(total, layout.values());
    const IcaSums sums = layout.view(values.data());
    return {{sums.cross, sums.bends},
            {sums.bends, sums.bend_squares},
            {sums.bend_squares, sums.part_rows},
            {sums.part_rows, sums.part_rows + sums.parts}};
  }

 private:
  int ordinal() const { return lane_.settings().ordinal; }

  bool is_fused(Index job) const {
    const WhitenedRows* copy = whitener_.copy_of(job);
    return copy != nullptr && copy->narrow();
  }

  std::vector<ContrastTask> fused_tasks() const {
    std::vector<ContrastTask> tasks;
    for (Index job = 0; job < jobs_; ++job) {
      if (is_fused(job)) tasks.push_back(separations_.contrast_task(job, *whitener_.copy_of(job)));
    }
    return tasks;
  }

  Lane& lane_;
  Arena::Scope scope_;
  IcaSettings settings_;
  Index jobs_;
  Separations separations_;
  Whitener whitener_;
  FusedContrastPass fused_pass_;
  std::vector<Index> planned_by_host_;  // Those that still run.
};

}  // namespace

std::unique_ptr<IcaBatch> whiten_step(Lane& lane, BatchRows& rows, std::span<const IcaJob> jobs,
                                      const IcaSettings& settings) {
  lane.mailbox().open(std::ssize(jobs) * Index{sizeof(IcaProgress)});
  auto batch = std::make_unique<CudaIcaBatch>(lane, rows, jobs, settings);
  lane.synchronize();
  return batch;
}

}  // namespace eigenwatch::cuda
