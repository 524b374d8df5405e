// The stages before and after the Gram matrices, which serve streams of every width.
#include "common/shift.hpp"
#include "core/precision.hpp"
#include "cuda/moments.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {
namespace {

template <class Input>
__global__ void shifts_kernel(Work<MomentsTask> work) {
  const WorkItem item = work.items[blockIdx.x];
  const MomentsTask& task = work.tasks[item.task];
  const RowRange chunk = task.chunks[item.part];
  const RowReader<Input> rows(task.rows, chunk.first);
  double* shifts = task.shifts + Index{item.part} * task.width;
  for (int c = threadIdx.x; c < task.width; c += tuning::shift_threads) {
    shifts[c] = c < rows.channels()
                    ? robust_shift(rows.address(0, c), chunk.count, task.rows.row_stride)
                    : 0;
  }
}

/// For one pair of channels: the sums of 1, u, v and u v over some rows.
struct PairSums {
  double count, u, v, uv;

  __device__ void add(const PairSums& other) {
    count += other.count;
    u += other.u;
    v += other.v;
    uv += other.uv;
  }
  /// The same rows with du added to every u, and dv to every v.
  __device__ PairSums moved(double du, double dv) const {
    const double moved_u = u + count * du;
    return {count, moved_u, v + count * dv, uv + du * v + dv * moved_u};
  }
};

/// Entry (i, j), where i <= j, of each chunk of a task.
template <class Gram>
struct ChunkEntries {
  const MomentsTask& task;
  int i, j;

  __device__ double shift(Index chunk, int channel) const {
    return task.shifts[chunk * task.width + channel];
  }
  __device__ PairSums sums(Index chunk) const {
    const int pitch = pitch_of(task.width);
    const Gram* gram = static_cast<const Gram*>(task.grams) + chunk * task.gram_values();
    const Gram* ones = gram + task.width * pitch;
    return {ones[task.width], ones[i], ones[j], gram[j * pitch + i]};
  }
};

template <class Gram>
__global__ void combine_kernel(Work<MomentsTask> work) {
  const WorkItem item = work.items[blockIdx.x];
  const MomentsTask task = work.tasks[item.task];
  const int channels = static_cast<int>(task.rows.channels);
  const int slices = task.slices();
  const int entries_per_block = tuning::plain_threads / slices;
  const int slice = threadIdx.x / entries_per_block;
  const int entry = item.part * entries_per_block + threadIdx.x % entries_per_block;
  const int i = entry % channels;
  const int j = entry / channels;
  const bool in_triangle = i <= j && j < channels;

  // Every chunk moves to the shift of the first that has rows. A constant channel moves by zero.
  PairSums total{};
  double shift_i = 0;
  if (in_triangle) {
    const ChunkEntries<Gram> entries{task, i, j};
    const Index chunks = task.chunks.count();
    Index first = 0;
    while (first + 1 < chunks && entries.sums(first).count == 0) ++first;
    shift_i = entries.shift(first, i);
    const double shift_j = entries.shift(first, j);
#pragma unroll 4
    for (Index k = first + slice; k < chunks; k += slices) {
      total.add(
          entries.sums(k).moved(entries.shift(k, i) - shift_i, entries.shift(k, j) - shift_j));
    }
  }
  if (slices > 1) {
    PairSums* by_thread = dynamic_shared<PairSums>();
    by_thread[threadIdx.x] = total;
    __syncthreads();
    if (slice > 0) return;
    for (int s = 1; s < slices; ++s) total.add(by_thread[threadIdx.x + s * entries_per_block]);
  }
  if (!in_triangle) return;

  const bool empty = total.count == 0;
  const double drift = empty ? 0 : total.u / total.count;
  double* scatter = task.mean_and_scatter + channels;
  scatter[i * channels + j] = scatter[j * channels + i] = total.uv - drift * total.v;
  if (i == j) task.mean_and_scatter[i] = empty ? 0 : shift_i + drift;
  if (entry == 0) *task.count = static_cast<Index>(total.count);
}

}  // namespace

cudaError_t choose_shifts(const Work<MomentsTask>& work, Precision input, cudaStream_t stream) {
  return with_type(input, [&]<class Input>(Input) {
    return launch(shifts_kernel<Input>, {work.blocks, tuning::shift_threads, 0, stream}, work);
  });
}

cudaError_t combine_chunks(const Work<MomentsTask>& work, Precision grams, cudaStream_t stream) {
  const LaunchShape shape{work.blocks, tuning::plain_threads,
                          tuning::plain_threads * sizeof(PairSums), stream};
  return with_type(grams,
                   [&]<class Gram>(Gram) { return launch(combine_kernel<Gram>, shape, work); });
}

}  // namespace eigenwatch::cuda
