// The Gram matrix of a chunk of up to 64 channels, in one read, on the float64 tensor cores.
//
// A warp takes four rows a step: lane 4g + t holds an eighth of row t. In X'X that is the layout of
// both operands of an mma, so values go from memory through registers alone. Which channels make up
// an eighth is free, and is chosen so that the loads are wide.
#include "common/host_device.hpp"
#include "core/precision.hpp"
#include "cuda/moments.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {
namespace {

constexpr int step_rows = 4;
constexpr int warps = tuning::gram_threads / warp_size;

template <class Input, int Width>
class WarpGram {
 public:
  __device__ explicit WarpGram(const double* shifts) {
#pragma unroll
    for (int i = 0; i < held; ++i) shifts_[i] = shifts[channel(g(), i)];
  }

  /// Adds this warp's share of the first `count` rows.
  __device__ void add_rows(const RowReader<Input>& rows, int count) {
    if (rows.template holds_runs<run_length>()) {
      sweep<true>(rows, count);
    } else {
      sweep<false>(rows, count);
    }
  }

  /// Adds the sums to the upper triangle of `gram`, one lane to an entry.
  __device__ void add_to(double* gram) const {
    const auto add = [&](int a, int b, double value) {
      gram[std::max(a, b) * pitch_of(Width) + std::min(a, b)] += value;
    };
#pragma unroll
    for (int i = 0; i < held; ++i) {
#pragma unroll
      for (int j = i; j < held; ++j) {
#pragma unroll
        for (int k = 0; k < 2; ++k) {
          const int other_g = 2 * t() + k;
          if (i < j || g() <= other_g) add(channel(g(), i), channel(other_g, j), product(i, j, k));
        }
      }
      const double sum = sum_across_lanes<step_rows>(sums_[i]);
      if (t() == 0) add(channel(g(), i), Width, sum);
    }
    const int count = sum_across_lanes<step_rows>(count_);
    if (g() == 0 && t() == 0) add(Width, Width, count);
  }

 private:
  static constexpr int held = Width / 8;
  static constexpr int run_length = sizeof(Input) == sizeof(float) && held % 4 == 0 ? 4 : 2;
  static constexpr int steps_ahead =
      divide_up(tuning::gram_prefetch_bytes(Width), held * sizeof(Input));

  struct Eighth {
    Run<Input, run_length> runs[held / run_length];

    __device__ Input operator[](int i) const { return runs[i / run_length][i % run_length]; }
  };

  __device__ static int g() { return threadIdx.x % warp_size / step_rows; }
  __device__ static int t() { return threadIdx.x % step_rows; }
  /// The channel of the i-th value that the lanes of group g hold.
  __device__ static int channel(int g, int i) {
    return (i / run_length * 8 + g) * run_length + i % run_length;
  }

  template <bool Aligned>
  __device__ void sweep(const RowReader<Input>& rows, int count) {
    const auto load = [&](int step_row) {
      const int row = std::min(step_row + t(), count - 1);
      Eighth values;
#pragma unroll
      for (int i = 0; i < held; i += run_length) {
        values.runs[i / run_length] = rows.template run<run_length, Aligned>(row, channel(g(), i));
      }
      return values;
    };
    // Scattered loads need registers for their addresses.
    constexpr int depth = Aligned ? steps_ahead : divide_up(steps_ahead, 2);
    constexpr int stride = warps * step_rows;
    int row = threadIdx.x / warp_size * step_rows;
    Eighth ahead[depth];
#pragma unroll
    for (int s = 0; s < depth; ++s) ahead[s] = load(row + s * stride);
    while (row < count) {
#pragma unroll
      for (int s = 0; s < depth; ++s, row += stride) {
        if (row >= count) break;
        double shifted[held];
        shift_and_screen(ahead[s], row + t() < count, shifted);
        ahead[s] = load(row + depth * stride);
        multiply(shifted);
      }
    }
  }

  /// A row that has a gap, or lies past the end, becomes zeros and is not counted.
  __device__ void shift_and_screen(const Eighth& values, bool in_range, double (&shifted)[held]) {
    Input zero_or_nan = 0;
#pragma unroll
    for (int i = 0; i < held; ++i) zero_or_nan += values[i] * Input{0};
    constexpr unsigned lanes_of_first_row = 0x11111111;
    const unsigned bad_lanes = __ballot_sync(whole_warp, !in_range || zero_or_nan != 0);
    const bool complete = (bad_lanes & lanes_of_first_row << t()) == 0;
    count_ += complete;
#pragma unroll
    for (int i = 0; i < held; ++i) {
      shifted[i] = complete ? values[i] - shifts_[i] : 0;
      sums_[i] += shifted[i];
    }
  }

  /// Values 2p and 2p + 1 meet each later one in a single instruction.
  __device__ void multiply(const double (&x)[held]) {
#pragma unroll
    for (int p = 0; p < held / 2; ++p) {
      mma_f64_m8n8k4(even_squares_[p], x[2 * p], x[2 * p]);
      const double pair[2] = {x[2 * p], x[2 * p + 1]};
#pragma unroll
      for (int j = 2 * p + 1; j < held; ++j) mma_f64_m16n8k4(pair_products_[p][j], pair, x[j]);
    }
  }

  __device__ double product(int i, int j, int k) const {
    return i == j && i % 2 == 0 ? even_squares_[i / 2][k] : pair_products_[i / 2][j][i % 2 * 2 + k];
  }

  double shifts_[held];
  double sums_[held] = {};
  double even_squares_[held / 2][2] = {};
  double pair_products_[held / 2][held][4] = {};  // Only those above the diagonal take registers.
  int count_ = 0;
};

constexpr int used_gram_values(int width) { return (width + 1) * pitch_of(width); }

template <class Input, int Width>
__global__ void __launch_bounds__(tuning::gram_threads,
                                  tuning::gram_blocks_per_multiprocessor(Width))
    narrow_gram_kernel(Work<MomentsTask> work) {
  const WorkItem item = work.items[blockIdx.x];
  const MomentsTask& task = work.tasks[item.task];
  const RowRange chunk = task.chunks[item.part];
  double* total = dynamic_shared<double>();
  for (int e = threadIdx.x; e < used_gram_values(Width); e += tuning::gram_threads) total[e] = 0;

  WarpGram<Input, Width> sums(task.shifts + Index{item.part} * Width);
  sums.add_rows(RowReader<Input>(task.rows, chunk.first), static_cast<int>(chunk.count));

  // The warps that had rows take turns, which fixes the order of the additions.
  __syncthreads();
#pragma unroll 1
  for (unsigned turn = 0; turn < warps && turn * step_rows < chunk.count; ++turn) {
    if (threadIdx.x / warp_size == turn) sums.add_to(total);
    __syncthreads();
  }
  double* gram = static_cast<double*>(task.grams) + item.part * task.gram_values();
  for (int e = threadIdx.x; e < used_gram_values(Width); e += tuning::gram_threads) {
    if (e % pitch_of(Width) <= e / pitch_of(Width)) gram[e] = total[e];
  }
}

}  // namespace

cudaError_t form_narrow_grams(const Work<MomentsTask>& work, Precision input, int width,
                              cudaStream_t stream) {
  const LaunchShape shape{work.blocks, tuning::gram_threads,
                          used_gram_values(width) * sizeof(double), stream};
  return with_type(input, [&]<class Input>(Input) {
    constexpr void (*by_width[])(Work<MomentsTask>) = {
        narrow_gram_kernel<Input, 16>, narrow_gram_kernel<Input, 32>, narrow_gram_kernel<Input, 48>,
        narrow_gram_kernel<Input, 64>};
    return launch(by_width[width / 16 - 1], shape, work);
  });
}

}  // namespace eigenwatch::cuda
