#include "common/host_device.hpp"
#include "cuda/portable.cuh"
#include "cuda/standardise.hpp"
#include "cuda/tuning.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {
namespace {

__global__ void standardise_kernel(const StandardiseTask* tasks, int size, double* matrices,
                                   int* refused) {
  const StandardiseTask task = tasks[blockIdx.x];
  const int entries = size * size;
  double* matrix = matrices + Index{blockIdx.x} * entries;
  bool finite = true;
  for (int e = threadIdx.x; e < entries; e += blockDim.x) {
    const KeptChannel a = task.kept[e / size];
    const KeptChannel b = task.kept[e % size];
    const double value =
        task.scatter[a.channel * task.channels + b.channel] * a.weight * b.weight * task.scale;
    finite &= is_finite(value);
    matrix[e] = value;
  }
  const bool refuse = __syncthreads_or(!finite);
  if (threadIdx.x == 0) refused[blockIdx.x] = refuse;
  if (!refuse) return;
  for (int e = threadIdx.x; e < entries; e += blockDim.x) matrix[e] = e / size == e % size;
}

}  // namespace

cudaError_t standardise(const StandardiseTask* tasks, int count, int size, double* matrices,
                        int* refused, cudaStream_t stream) {
  const Index threads = std::min<Index>(round_up(size * size, warp_size), tuning::plain_threads);
  return launch(standardise_kernel, {dim3(count), dim3(threads), 0, stream}, tasks, size, matrices,
                refused);
}

}  // namespace eigenwatch::cuda
