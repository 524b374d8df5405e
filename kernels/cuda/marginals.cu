#include "cuda/marginals.hpp"
#include "cuda/rows.cuh"

namespace eigenwatch::cuda {
namespace {

/// A thread per channel, whose sums are about the panel's first complete row.
__global__ void marginals_kernel(PanelStack stack, double* results) {
  const int width = stack.variant.width, pitch = pitch_of(width);
  const int channel = blockIdx.y * tuning::plain_threads + threadIdx.x;
  if (channel >= width) return;
  const double* row =
      static_cast<const double*>(stack.centred) + Index{blockIdx.x} * stack.height * pitch;
  double count = 0, shift = 0, sum = 0, squares = 0, least = HUGE_VAL;
#pragma unroll 4
  for (int r = 0; r < stack.height; ++r, row += pitch) {
    const double value = row[channel];
    if (row[width] == 0) continue;
    if (count++ == 0) shift = value;
    sum += value - shift;
    squares += (value - shift) * (value - shift);
    least = fmin(least, value);
  }
  const double drift = count > 0 ? sum / count : 0;
  double* result = results + Index{blockIdx.x} * marginal_rows * width + channel;
  result[count_row * width] = count;
  result[mean_row * width] = shift + drift;
  result[scatter_row * width] = squares - drift * sum;
  result[least_row * width] = least;
}

}  // namespace

cudaError_t sum_marginals(const PanelStack& stack, double* results, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(divide_up(stack.variant.width, tuning::plain_threads));
  return launch(marginals_kernel, {dim3(stack.count, blocks), tuning::plain_threads, 0, stream},
                stack, results);
}

}  // namespace eigenwatch::cuda
