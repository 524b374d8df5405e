#include "backend/cuda/projection_pass.hpp"

#include <map>
#include <vector>

#include "backend/cuda/check.hpp"
#include "backend/cuda/panel_stacker.hpp"
#include "backend/cuda/work_list.hpp"
#include "cuda/algorithms.hpp"

namespace eigenwatch::cuda {
namespace {

/// Tasks that go through cuBLAS: centre, multiply, and leave the rest to the caller.
class PanelProjection {
 public:
  void add(const ProjectionTask& task, RowRange range, const std::int32_t* picks = nullptr) {
    stacker_.add_all(task.rule.variant,
                     {task.rows, range, picks, task.rule.verdict.mean, std::ssize(tasks_)});
    tasks_.push_back(task);
  }

  /// Calls `finish(stack, tasks on the device)` with z in each stack.
  template <class Finish>
  void run(Lane& lane, Finish finish) const {
    if (tasks_.empty()) return;
    const ProjectionTask* on_device = lane.upload(tasks_);
    stacker_.for_each_stack(lane, Gaps::kept, [&](const CentredStack& stack) {
      const PanelStack& panels = stack.on_device();
      const Matrices weights = matrices(stack, &DeviceRule::weights);
      const Matrices centred = stack.centred();
      lane.blas().multiply(stack.product(panels.variant.outputs, panels.height, centred.pitch),
                           weights.transposed(), centred, stack.projected());
      finish(stack, on_device);
    });
  }

  Matrices matrices(const CentredStack& stack, const void* DeviceRule::* matrix) const {
    return stack.per_panel([&](const Panel& panel) { return tasks_[panel.task].rule.*matrix; });
  }

 private:
  std::vector<ProjectionTask> tasks_;
  PanelStacker stacker_;
};

/// Ascending, and counted through all the tasks.
std::vector<std::int32_t> unexplained_alarms(Lane& lane, std::span<const ProjectionTask> tasks) {
  const Arena::Scope scope(lane.arena());
  const ProjectionTask& first = tasks.front();
  const Index rows = tasks.back().alarm + tasks.back().rows.rows - first.alarm;
  auto* selected = lane.arena().allocate<std::int32_t>(rows);
  Index count = 0;
  check(select_unexplained_alarms(first.alarm, first.top_channel, static_cast<std::int32_t>(rows),
                                  selected, count, lane.arena().for_temporaries(), lane.stream()),
        "selecting alarms");
  return lane.download(selected, count);
}

}  // namespace

void run_projections(Lane& lane, std::span<const ProjectionTask> tasks) {
  const Arena::Scope scope(lane.arena());
  std::map<Variant, WorkList<ProjectionTask>> narrow;
  PanelProjection wide;
  for (const ProjectionTask& task : tasks) {
    if (task.rule.narrow()) {
      narrow[task.rule.variant].add(task, divide_up(task.rows.rows, tuning::tile_chunk_rows));
    } else {
      wide.add(task, {0, task.rows.rows});
    }
  }
  for (const auto& [variant, work] : narrow) {
    check(project_narrow(work.upload(lane), variant, lane.stream()), "projecting rows");
  }
  wide.run(lane, [&](const CentredStack& stack, const ProjectionTask* on_device) {
    check(finish_panels(stack.on_device(), on_device, lane.stream()), "finishing projected rows");
  });
}

void blame_alarms(Lane& lane, std::span<const ProjectionTask> tasks) {
  std::vector<std::int32_t> rows = unexplained_alarms(lane, tasks);
  if (rows.empty()) return;

  // From here on, each row is counted within its task.
  std::vector<RowRange> ranges;
  Index next = 0;
  for (const ProjectionTask& task : tasks) {
    const Index first = next;
    const Index task_start = task.alarm - tasks.front().alarm;
    while (next < std::ssize(rows) && rows[next] < task_start + task.rows.rows) {
      rows[next++] -= static_cast<std::int32_t>(task_start);
    }
    ranges.push_back({first, next - first});
  }

  const Arena::Scope scope(lane.arena());
  const std::int32_t* picks = lane.upload(rows);
  PanelProjection alarmed;
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    if (ranges[t].count > 0) alarmed.add(tasks[t], ranges[t], picks);
  }
  alarmed.run(lane, [&](const CentredStack& stack, const ProjectionTask* on_device) {
    const PanelStack& panels = stack.on_device();
    lane.blas().multiply(stack.product(panels.variant.width, panels.height, panels.variant.outputs),
                         alarmed.matrices(stack, &DeviceRule::blame_weights), stack.projected(),
                         stack.centred());
    check(blame_panels(panels, on_device, lane.stream()), "ranking channels");
  });
}

}  // namespace eigenwatch::cuda
