// Projects a block of rows and writes the components row by row.
#include "core/precision.hpp"
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/project.cpp"
#include <hwy/foreach_target.h>

#include "cpu/multiply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

template <class Input, class T>
void project_block_as(const View& view, const Projection& projection, Input* output) {
  const Index width = projection.outputs;
  for_each_projected_tile<Input, T>(view, projection, [&](Tile<T> tile, RowRange range) HWY_ATTR {
    Input* corner = output + range.first * width;
    for (Index k = 0; k < width; ++k) {
      const T* component = tile.channel(k);
      for (Index r = 0; r < range.count; ++r)
        corner[r * width + k] = static_cast<Input>(component[r]);
    }
  });
}

void project_kernel(const View& rows, const Projection& projection, void* output) {
  with_types(rows.precision, projection.arithmetic, [&]<class Input, class T>(Input, T) {
    project_block_as<Input, T>(rows, projection, static_cast<Input*>(output));
  });
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eigenwatch::cpu {

HWY_EXPORT(project_kernel);

void project_block(const View& rows, const Projection& projection, void* output) {
  HWY_DYNAMIC_DISPATCH(project_kernel)(rows, projection, output);
}

}  // namespace eigenwatch::cpu
#endif
