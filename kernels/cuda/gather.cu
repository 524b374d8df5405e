#include "cuda/gather.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {
namespace {

template <class T>
__device__ void gather(const GatherTask& task, RowRange values) {
  const RowReader<T> source(task.source);
  for (Index i = threadIdx.x; i < values.count; i += tuning::plain_threads) {
    const Index value = values.first + i;
    static_cast<T*>(task.destination)[value] =
        source(task.rows[value / source.channels()], static_cast<int>(value % source.channels()));
  }
}

__global__ void gather_kernel(Work<GatherTask> work) {
  const WorkItem item = work.items[blockIdx.x];
  const GatherTask task = work.tasks[item.task];
  const RowRange values = Chunks{task.values, tuning::plain_values_per_block}[item.part];
  if (task.source.precision == Precision::float32) {
    gather<float>(task, values);
  } else {
    gather<double>(task, values);
  }
}

}  // namespace

cudaError_t gather_rows(const Work<GatherTask>& work, cudaStream_t stream) {
  return launch(gather_kernel, {work.blocks, tuning::plain_threads, 0, stream}, work);
}

}  // namespace eigenwatch::cuda
