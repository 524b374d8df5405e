// The stages of FastICA's pass that surround its products.
#include "core/precision.hpp"
#include "cuda/contrast.cuh"

namespace eigenwatch::cuda {
namespace {

constexpr int components_per_block = tuning::plain_threads / warp_size;

template <class T>
__global__ void round_rotation_kernel(WideChunks chunks) {
  const ContrastTask& task = chunks.work.tasks[blockIdx.x];
  const int first = blockIdx.y * chunks.components;
  for (int c = threadIdx.x; c < chunks.components; c += warp_size) {
    static_cast<T*>(task.rounded_rotation)[first + c] = static_cast<T>(task.rotation[first + c]);
  }
}

/// A warp takes one component of a chunk. The zeros after the last row are their own contrast.
template <class T>
__global__ void wide_contrast_kernel(WideChunks chunks, Contrast contrast) {
  const int component = blockIdx.y * components_per_block + threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  if (component >= chunks.components) return;
  const WorkItem item = chunks.work.items[blockIdx.x];
  const ContrastTask task = chunks.work.tasks[item.task];
  const WhitenedRows chunk = task.rows.slice(task.rows.chunks[item.part]);
  const SumsLayout layout = task.layout();
  T* const sums = task.sums_of<T>(item.part);
  T* const rotated = static_cast<T*>(chunks.rotated) +
                     (Index{blockIdx.x} * layout.size + component) * chunk.tiling.rows;

  T squares = 0;
  for (int part = 0; part < most_ica_parts; ++part) {
    const Index start = chunk.start_of_part(part), end = chunk.start_of_part(part + 1);
    T bends = 0;
#pragma unroll 4
    for (Index row = start + lane; row < end; row += warp_size) {
      const T bend = apply_contrast(contrast, rotated[row]);
      bends += bend;
      squares += bend * bend;
    }
    if (start < end) bends = sum_across_lanes(bends);
    if (lane == 0) sums[layout.bends() + part * layout.size + component] = bends;
  }
  squares = sum_across_lanes(squares);
  if (lane == 0) sums[layout.bend_squares() + component] = squares;
  if (component == 0 && lane < most_ica_parts) {
    sums[layout.part_rows() + lane] = static_cast<T>(chunk.part_rows[lane]);
  }
}

template <class T>
__device__ double sum_of_slice(const ContrastTask& task, int entry, int slice, int slices) {
  const Index chunks = task.rows.chunks.count();
  double sum = 0;
#pragma unroll 8
  for (Index chunk = slice; chunk < chunks; chunk += slices) sum += task.sums_of<T>(chunk)[entry];
  return sum;
}

/// Neighbouring threads take neighbouring entries, and each slice of the block some of the chunks.
__global__ void add_contrast_sums_kernel(Work<ContrastTask> work) {
  const WorkItem item = work.items[blockIdx.x];
  const ContrastTask task = work.tasks[item.task];
  if (task.retired()) return;
  const int slices = task.slices();
  const int entries = tuning::plain_threads / slices;
  const int slice = threadIdx.x / entries;
  const int entry = item.part * entries + threadIdx.x % entries;
  const bool has_entry = entry < task.layout().values();

  double* const of_slices = dynamic_shared<double>() + threadIdx.x;
  if (has_entry) {
    *of_slices = task.arithmetic() == Precision::float32
                     ? sum_of_slice<float>(task, entry, slice, slices)
                     : sum_of_slice<double>(task, entry, slice, slices);
  }
  __syncthreads();
  if (!has_entry || slice > 0) return;
  double total = task.rows.first_row == 0 ? 0 : task.total[entry];
  for (int s = 0; s < slices; ++s) total += of_slices[s * entries];
  task.total[entry] = total;
}

}  // namespace

cudaError_t round_rotations(const WideChunks& chunks, cudaStream_t stream) {
  return with_type(chunks.precision, [&]<class T>(T) {
    return launch(round_rotation_kernel<T>,
                  {dim3(chunks.tasks, chunks.components), warp_size, 0, stream}, chunks);
  });
}

cudaError_t apply_wide_contrast(const WideChunks& chunks, Contrast contrast, cudaStream_t stream) {
  const dim3 grid(chunks.work.blocks, divide_up(chunks.components, components_per_block));
  return with_type(chunks.precision, [&]<class T>(T) {
    return launch(wide_contrast_kernel<T>, {grid, tuning::plain_threads, 0, stream}, chunks,
                  contrast);
  });
}

cudaError_t add_contrast_sums(const Work<ContrastTask>& work, cudaStream_t stream) {
  return launch(
      add_contrast_sums_kernel,
      {work.blocks, tuning::plain_threads, tuning::plain_threads * sizeof(double), stream}, work);
}

}  // namespace eigenwatch::cuda
