// Projecting and scoring up to 64 channels in one read.
//
// A block centres a tile of rows into shared memory. Each thread then forms 16 outputs of a few
// rows in registers. The lanes of a warp take neighbouring rows and the same outputs, so that every
// weight is a broadcast. A row's bits do not depend on its place in the tile.
#include "core/precision.hpp"
#include "cuda/row_score.cuh"

namespace eigenwatch::cuda {
namespace {

constexpr int threads = tuning::tile_threads;
constexpr int thread_outputs = tuning::tile_outputs_per_thread;

/// A block's shared memory, and the steps that its threads take on it.
template <class Input, class Arithmetic, int Width>
class Tile {
  static constexpr int run_length = 16 / sizeof(Arithmetic);
  static constexpr int runs = Width / run_length;
  static constexpr int weight_runs = pitch_of(Width) / run_length;
  static constexpr int slices = Width / thread_outputs;
  static constexpr int slice_threads = threads / slices;
  static constexpr int thread_rows = run_length;
  using Values = Run<Arithmetic, run_length>;

 public:
  static constexpr int rows = slice_threads * thread_rows;

  __device__ void load_rule(const ProjectionTask& task) {
    const DeviceRule& rule = task.rule;
    const auto* weights = static_cast<const Values*>(rule.weights);
    for (int i = threadIdx.x; i < Width * weight_runs; i += threads) weights_[i] = weights[i];
    if (const int c = threadIdx.x; c < Width) {
      mean_[c / run_length][c % run_length] =
          c < rule.verdict.channels ? static_cast<Arithmetic>(rule.verdict.mean[c]) : 0;
      if (!task.components) variances_[c] = static_cast<const Arithmetic*>(rule.variances)[c];
    }
    if (threadIdx.x == 0) task_ = task;
  }

  __device__ void load_rows(Index first, int count) {
    const RowReader<Input> source(task_.rows, first);
    if (source.template holds_runs<run_length>()) {
      centre<true, false>(source, count);
    } else if (source.column_major()) {
      centre<false, true>(source, count);
    } else {
      centre<false, false>(source, count);
    }
  }

  /// Writes the components, or leaves the sums of squares for judge_rows().
  __device__ void project(Index first, int count) {
    if (row_of(0) >= count || (task_.components && first_output() >= task_.rule.outputs)) return;
    Arithmetic z[thread_rows][thread_outputs];
    multiply(z);
    if (task_.components) {
      write_components(z, first, count);
    } else {
      sum_squares(z);
    }
  }

  __device__ void judge_rows(Index first, int count) const {
    if (task_.components) return;
#pragma unroll 1
    for (int row = threadIdx.x; row < count; row += threads) {
      SquareSums<Arithmetic> sums = sums_[0][row];
#pragma unroll
      for (int s = 1; s < slices; ++s) sums.add(sums_[s][row]);
      write_verdict<Input>(task_, first + row, sums);
    }
  }

 private:
  __device__ static int slice() { return threadIdx.x / slice_threads; }
  __device__ static int first_output() { return slice() * thread_outputs; }
  __device__ static int row_of(int r) { return r * slice_threads + threadIdx.x % slice_threads; }

  /// Neighbouring threads read neighbouring memory, and a batch of loads is in flight before the
  /// first is used. Rows past the end repeat the last.
  template <bool Aligned, bool ColumnMajor>
  __device__ void centre(const RowReader<Input>& source, int count) {
    constexpr int batch = Aligned ? 16 : 4;
    const auto row_at = [](unsigned i) -> int { return ColumnMajor ? i % rows : i / runs; };
    const auto run_at = [](unsigned i) -> int { return ColumnMajor ? i / rows : i % runs; };
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < rows * runs; first += batch * threads) {
      Run<Input, run_length> loaded[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const unsigned i = first + b * threads;
        loaded[b] = source.template run<run_length, Aligned>(std::min(row_at(i), count - 1),
                                                             run_at(i) * run_length);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const unsigned i = first + b * threads;
        Values values = mean_[run_at(i)];
#pragma unroll
        for (int k = 0; k < run_length; ++k) values[k] = loaded[b][k] - values[k];
        centred_[row_at(i)][run_at(i)] = values;
      }
    }
  }

  __device__ void multiply(Arithmetic (&z)[thread_rows][thread_outputs]) const {
    const Values* weights = weights_ + first_output() * weight_runs;
#pragma unroll
    for (int o = 0; o < thread_outputs; ++o) {
      const Arithmetic offset = weights[o * weight_runs + runs][0];
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) z[r][o] = offset;
    }
    const int used_runs = (task_.rule.verdict.channels + run_length - 1) / run_length;
#pragma unroll 1
    for (int run = 0; run < used_runs; ++run) {
      Values x[thread_rows];
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) x[r] = centred_[row_of(r)][run];
#pragma unroll
      for (int o = 0; o < thread_outputs; ++o) {
        const Values w = weights[o * weight_runs + run];
#pragma unroll
        for (int k = 0; k < run_length; ++k) {
#pragma unroll
          for (int r = 0; r < thread_rows; ++r) z[r][o] += w[k] * x[r][k];
        }
      }
    }
  }

  __device__ void write_components(const Arithmetic (&z)[thread_rows][thread_outputs], Index first,
                                   int count) const {
    const int outputs = task_.rule.outputs - first_output();
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      if (row_of(r) >= count) break;
      const ComponentWriter<Input> writer(task_, first + row_of(r));
#pragma unroll
      for (int o = 0; o < thread_outputs; ++o) {
        if (o < outputs) writer.write(first_output() + o, z[r][o]);
      }
    }
  }

  __device__ void sum_squares(const Arithmetic (&z)[thread_rows][thread_outputs]) {
    SquareSums<Arithmetic> sums[thread_rows] = {};
    const int leading = task_.rule.leading - first_output();
#pragma unroll
    for (int o = 0; o < thread_outputs; ++o) {
      const Arithmetic variance = variances_[first_output() + o];
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) sums[r].add_component(z[r][o], variance, o < leading);
    }
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) sums_[slice()][row_of(r)] = sums[r];
  }

  Values weights_[Width * weight_runs];
  Values mean_[runs];
  Values centred_[rows][runs + 1];  // The extra run spreads neighbouring rows over all banks.
  Arithmetic variances_[Width];
  SquareSums<Arithmetic> sums_[slices][rows];
  ProjectionTask task_;
};

template <class Input, class Arithmetic, int Width>
__global__ void __launch_bounds__(threads, tuning::tile_blocks_per_multiprocessor)
    narrow_projection_kernel(Work<ProjectionTask> work) {
  using Shared = Tile<Input, Arithmetic, Width>;
  Shared& tile = *dynamic_shared<Shared>();
  const WorkItem item = work.items[blockIdx.x];
  const ProjectionTask& task = work.tasks[item.task];
  const RowRange chunk = Chunks{task.rows.rows, tuning::tile_chunk_rows}[item.part];
  tile.load_rule(task);
  __syncthreads();
  for (int done = 0; done < chunk.count; done += Shared::rows) {
    const Index first = chunk.first + done;
    const int count = std::min(static_cast<int>(chunk.count) - done, int{Shared::rows});
    tile.load_rows(first, count);
    __syncthreads();
    tile.project(first, count);
    __syncthreads();
    tile.judge_rows(first, count);
  }
}

}  // namespace

cudaError_t project_narrow(const Work<ProjectionTask>& work, const Variant& variant,
                           cudaStream_t stream) {
  return with_types(
      variant.input, variant.arithmetic, [&]<class Input, class Arithmetic>(Input, Arithmetic) {
        return with_narrow_width(variant.width, [&]<int Width>() {
          return launch(narrow_projection_kernel<Input, Arithmetic, Width>,
                        {work.blocks, threads, sizeof(Tile<Input, Arithmetic, Width>), stream},
                        work);
        });
      });
}

}  // namespace eigenwatch::cuda
