#include "cuda/portable.cuh"
#include "cuda/whitened.hpp"

namespace eigenwatch::cuda {
namespace {

/// A gap spoils every component of its row, so only the first one is read.
template <class T>
__device__ void screen_chunk(const WhitenedRows& chunk) {
  const auto values_of = [&](Index row) {
    return reinterpret_cast<T*>(chunk.tiles) + chunk.tiling.start_of(row, chunk.components);
  };
  const auto wipe = [&](Index row) {
    for (int k = 0; k < chunk.components; ++k) values_of(row)[k * chunk.tiling.rows] = 0;
  };
  for (int part = 0; part < most_ica_parts; ++part) {
    const Index start = chunk.start_of_part(part), end = chunk.start_of_part(part + 1);
    int complete_rows = 0;
    for (Index first = start; first < end; first += tuning::plain_threads) {
      const Index row = first + threadIdx.x;
      const bool complete = row < end && is_finite(*values_of(row));
      if (row < end && !complete) wipe(row);
      complete_rows += __syncthreads_count(complete);
    }
    if (threadIdx.x == 0) chunk.part_rows[part] = complete_rows;
  }
  const Index padded = round_up(chunk.chunks.rows, chunk.tiling.rows);
  for (Index row = chunk.chunks.rows + threadIdx.x; row < padded; row += tuning::plain_threads) {
    wipe(row);
  }
}

__global__ void screen_kernel(Work<WhitenedRows> work) {
  const WorkItem item = work.items[blockIdx.x];
  const WhitenedRows& rows = work.tasks[item.task];
  const WhitenedRows chunk = rows.slice(rows.chunks[item.part]);
  if (chunk.precision == Precision::float32) {
    screen_chunk<float>(chunk);
  } else {
    screen_chunk<double>(chunk);
  }
}

}  // namespace

cudaError_t screen_gaps(const Work<WhitenedRows>& work, cudaStream_t stream) {
  return launch(screen_kernel, {work.blocks, tuning::plain_threads, 0, stream}, work);
}

}  // namespace eigenwatch::cuda
