#include "common/host_device.hpp"
#include "core/precision.hpp"
#include "cuda/panels.cuh"

namespace eigenwatch::cuda {
namespace {

template <class Input, class Arithmetic>
__global__ void centre_kernel(PanelStack stack, Gaps gaps) {
  const PanelRow row(stack);
  if (!row.in_stack()) return;
  const int width = stack.variant.width;
  Arithmetic* centred = row.of<Arithmetic>(stack.centred, pitch_of(width));

  int filled = 0;
  if (row.in_source()) {
    const RowReader<Input> x(row.panel.source, row.source_row());
    const double* origin = row.panel.origin;
    bool has_gap = false;
#pragma unroll 4
    for (int c = row.lane; c < x.channels(); c += warp_size) {
      const Input value = x(0, c);
      has_gap |= !is_finite(value);
      centred[c] = value - static_cast<Arithmetic>(__ldg(origin + c));
    }
    if (gaps == Gaps::kept || !__any_sync(whole_warp, has_gap)) filled = x.channels();
  }
  // Where a row is wiped, each lane overwrites only its own stores.
  for (int c = filled + row.lane; c < pitch_of(width); c += warp_size) {
    centred[c] = c == width && filled > 0;
  }
}

}  // namespace

cudaError_t centre_panels(const PanelStack& stack, Gaps gaps, cudaStream_t stream) {
  return with_types(stack.variant.input, stack.variant.arithmetic,
                    [&]<class Input, class Arithmetic>(Input, Arithmetic) {
                      return launch(centre_kernel<Input, Arithmetic>, warp_per_row(stack, stream),
                                    stack, gaps);
                    });
}

}  // namespace eigenwatch::cuda
