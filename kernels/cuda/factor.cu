#include "core/precision.hpp"
#include "cuda/factor.hpp"
#include "cuda/panels.cuh"

namespace eigenwatch::cuda {
namespace {

// A row's state.
constexpr double row_absent = 0;  // It has a gap, or pads its panel.
constexpr double row_solved = 1;
constexpr double row_overflowed = 2;

/// One row's slots of FactorStack::work.
class RowSlots {
 public:
  __device__ RowSlots(const FactorStack& stack, Index panel, Index row)
      : stride_(Index{stack.panels.count} * stack.panels.height),
        first_(stack.work + panel * stack.panels.height + row) {}

  __device__ double& state() const { return first_[0]; }
  __device__ double& penalty() const { return first_[stride_]; }
  __device__ double& operator[](Index slot) const {
    return first_[(FactorStack::own_slots + slot) * stride_];
  }

 private:
  Index stride_;
  double* first_;
};

__global__ void clear_kernel(double* values, Index count) {
  const Index i = Index{blockIdx.x} * tuning::plain_threads + threadIdx.x;
  if (i < count) values[i] = 0;
}

/// A thread per row: the solvers are short chains of dependent steps.
template <class Arithmetic>
__global__ void __launch_bounds__(tuning::solver_threads, 1) solve_kernel(FactorStack stack) {
  const PanelStack& panels = stack.panels;
  const int row = blockIdx.y * tuning::solver_threads + threadIdx.x;
  if (row >= panels.height) return;
  const Panel& panel = panels.panels[blockIdx.x];
  const FactorTask& task = stack.tasks[panel.task];
  const RowProblem problem = task.rule.problem;
  const Index in_stack = Index{blockIdx.x} * panels.height + row;
  Arithmetic* y =
      static_cast<Arithmetic*>(panels.centred) + in_stack * pitch_of(panels.variant.width);
  Arithmetic* t = static_cast<Arithmetic*>(panels.projected) + in_stack * panels.variant.outputs;
  const RowSlots slots(stack, blockIdx.x, row);

  double state = y[panels.variant.width] == 0 ? row_absent : row_solved;
  for (int k = 0; k < problem.size; ++k) {
    slots[k] = t[k] + task.rule.bias[k];
    if (!is_finite(slots[k])) state = row_overflowed;
  }
  const bool solved = state == row_solved;
  slots.state() = state;
  slots.penalty() = solved ? solve_row(problem, slots) : 0;
  for (int k = 0; k < problem.size; ++k) {
    if (task.sources && row < panel.range.count) {
      task.sources[panel.source_row(row) * problem.size + k] = solved ? slots[k] : NAN;
    }
    slots[k] = solved ? slots[k] - task.rule.typical[k] : 0;
    t[k] = static_cast<Arithmetic>(slots[k]);
  }
  for (int k = problem.size; k < panels.variant.outputs; ++k) t[k] = 0;
  for (int c = 0; state == row_overflowed && c < panels.variant.width; ++c) y[c] = 0;
}

/// A warp per entry of a panel's small sums.
__global__ void small_sums_kernel(FactorStack stack) {
  const PanelStack& panels = stack.panels;
  const Panel& panel = panels.panels[blockIdx.x];
  const FactorTask& task = stack.tasks[panel.task];
  const FactorLayout layout{task.rule.problem.size};
  const bool has_covariances = task.rule.problem.solver == RowSolver::mean_field;
  const int lane = threadIdx.x % warp_size;
  const Index first = Index{blockIdx.y} * panel_rows_per_block + threadIdx.x / warp_size;
  for (Index entry = first; task.sums && entry < layout.cross();
       entry += Index{gridDim.y} * panel_rows_per_block) {
    const Index pair = entry - layout.products();
    double sum = 0;
    for (Index row = lane; row < panel.range.count; row += warp_size) {
      const RowSlots slots(stack, blockIdx.x, row);
      if (slots.state() != row_solved) continue;
      sum += entry == layout.count          ? 1
             : entry == layout.penalty      ? slots.penalty()
             : entry < layout.products()    ? slots[entry - layout.sources]
             : entry < layout.covariances() ? slots[pair / layout.size] * slots[pair % layout.size]
             : has_covariances              ? slots[layout.size + entry - layout.covariances()]
                                            : 0;
    }
    sum = sum_across_lanes(sum);
    if (lane == 0)
      stack.small_sums[blockIdx.x * FactorLayout{panels.variant.outputs}.cross() + entry] = sum;
  }
}

/// A task's panels are consecutive, and the blocks of the first one add them all.
template <class Arithmetic>
__global__ void add_panels_kernel(FactorStack stack) {
  const PanelStack& panels = stack.panels;
  const Index first = blockIdx.x, number = panels.panels[first].task;
  const FactorTask& task = stack.tasks[number];
  if (!task.sums || (first > 0 && panels.panels[first - 1].task == number)) return;
  const FactorLayout layout{task.rule.problem.size};
  const Index channels = panels.panels[first].source.channels,
              pitch = pitch_of(panels.variant.width);
  const auto* cross = static_cast<const Arithmetic*>(stack.cross);
  for (Index entry = Index{blockIdx.y} * tuning::plain_threads + threadIdx.x;
       entry < layout.end(channels); entry += Index{gridDim.y} * tuning::plain_threads) {
    const Index in_cross = entry - layout.cross();
    double sum = 0;
    for (Index p = first; p < panels.count && panels.panels[p].task == number; ++p) {
      sum += in_cross < 0
                 ? stack.small_sums[p * FactorLayout{panels.variant.outputs}.cross() + entry]
                 : cross[(p * panels.variant.outputs + in_cross / channels) * pitch +
                         in_cross % channels];
    }
    task.sums[entry] += sum;
  }
}

template <class Input, class Arithmetic>
__global__ void residuals_kernel(FactorStack stack) {
  const PanelRow row(stack.panels);
  const FactorTask& task = stack.tasks[row.panel.task];
  if (!row.in_source() || !(task.fits || task.residuals)) return;
  const DeviceFactorRule& rule = task.rule;
  const RowReader<Input> x(row.panel.source, row.source_row());
  const Arithmetic* explained =
      row.of<Arithmetic>(stack.panels.centred, pitch_of(stack.panels.variant.width));
  const RowSlots slots(stack, blockIdx.x, row.in_panel());
  const double state = slots.state();

  double squares = 0;
  Largest<double> residual, distance;
  for (int c = row.lane; c < x.channels(); c += warp_size) {
    const Arithmetic y = x(0, c) - static_cast<Arithmetic>(rule.centre[c]);
    const double left = y - explained[c] + rule.offsets[c], scaled = left * rule.units[c];
    squares += scaled * scaled;
    residual.consider(fabs(left * rule.blame[c]), c);
    distance.consider(fabs(y * rule.blame[c]), c);
    if (task.residuals) {
      static_cast<Input*>(task.residuals)[row.source_row() * x.channels() + c] =
          state == row_solved ? static_cast<Input>(scaled) : NAN;
    }
  }
  if (!task.fits) return;
  squares = sum_across_lanes(squares);
  const bool finite = state == row_solved && is_finite(squares);
  if (!finite) residual = distance;
  const int worst = residual.channel_across_lanes();
  if (row.lane != 0) return;
  const std::int32_t moved = state == row_solved
                                 ? first_moved(rule.fixed, rule.fixed_count, x.address(0, 0),
                                               row.panel.source.channel_stride)
                                 : no_channel;
  task.fits[row.source_row()] =
      state == row_absent ? RowFit{NAN, 0, no_channel, false}
                          : RowFit{finite ? squares : HUGE_VAL, slots.penalty(),
                                   moved != no_channel ? moved : worst, moved != no_channel};
}

/// Enough blocks for each panel to take `items` at `each` a block, within a grid's height.
LaunchShape per_panel(const PanelStack& panels, Index items, Index each, unsigned threads,
                      cudaStream_t stream) {
  constexpr Index most_blocks = 1024;
  return {dim3(panels.count, static_cast<unsigned>(std::min(divide_up(items, each), most_blocks))),
          threads, 0, stream};
}

}  // namespace

cudaError_t clear_sums(double* sums, Index count, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(count, tuning::plain_threads));
  return launch(clear_kernel, {blocks, tuning::plain_threads, 0, stream}, sums, count);
}

cudaError_t solve_rows(const FactorStack& stack, cudaStream_t stream) {
  const LaunchShape shape = per_panel(stack.panels, stack.panels.height, tuning::solver_threads,
                                      tuning::solver_threads, stream);
  return with_type(stack.panels.variant.arithmetic, [&]<class Arithmetic>(Arithmetic) {
    return launch(solve_kernel<Arithmetic>, shape, stack);
  });
}

cudaError_t add_factor_sums(const FactorStack& stack, cudaStream_t stream) {
  const Variant& variant = stack.panels.variant;
  const FactorLayout most{variant.outputs};
  constexpr Index entries_per_warp = 8;
  if (const auto error =
          launch(small_sums_kernel,
                 per_panel(stack.panels, most.cross(), entries_per_warp * panel_rows_per_block,
                           tuning::plain_threads, stream),
                 stack)) {
    return error;
  }
  const LaunchShape shape =
      per_panel(stack.panels, most.end(variant.width), tuning::plain_values_per_block,
                tuning::plain_threads, stream);
  return with_type(variant.arithmetic, [&]<class Arithmetic>(Arithmetic) {
    return launch(add_panels_kernel<Arithmetic>, shape, stack);
  });
}

cudaError_t finish_residuals(const FactorStack& stack, cudaStream_t stream) {
  const Variant& variant = stack.panels.variant;
  const auto kernel = with_types(variant.input, variant.arithmetic,
                                 []<class Input, class Arithmetic>(Input, Arithmetic) {
                                   return &residuals_kernel<Input, Arithmetic>;
                                 });
  return launch(kernel, warp_per_row(stack.panels, stream), stack);
}

}  // namespace eigenwatch::cuda
