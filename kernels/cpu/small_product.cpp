// The product of two small matrices, without BLAS's packing and locks.
#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/small_product.cpp"
#include <hwy/foreach_target.h>

#include "cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

/// Register tiles of Height rows by two vectors. The last ones overlap their neighbours.
template <Index Height, class D>
void product_in_tiles(D tag, const double* a, const double* b, double* c, Index rows, Index inner,
                      Index columns) {
  constexpr Index step = hn::MaxLanes(D{});
  for (Index next_column = 0; next_column < columns; next_column += 2 * step) {
    const Index left = std::min(next_column, columns - step);
    const Index right = std::min(next_column + step, columns - step);
    for (Index next_row = 0; next_row < rows; next_row += Height) {
      const Index top = std::min(next_row, rows - Height);
      hn::Vec<D> sums[Height][2];
      for (Index i = 0; i < Height; ++i) sums[i][0] = sums[i][1] = hn::Zero(tag);
      for (Index k = 0; k < inner; ++k) {
        const auto x = hn::LoadU(tag, b + k * columns + left);
        const auto y = hn::LoadU(tag, b + k * columns + right);
        for (Index i = 0; i < Height; ++i) {
          const auto factor = hn::Set(tag, a[(top + i) * inner + k]);
          sums[i][0] = hn::MulAdd(factor, x, sums[i][0]);
          sums[i][1] = hn::MulAdd(factor, y, sums[i][1]);
        }
      }
#pragma GCC unroll 4
      for (Index i = 0; i < Height; ++i) {
        hn::StoreU(sums[i][0], tag, c + (top + i) * columns + left);
        hn::StoreU(sums[i][1], tag, c + (top + i) * columns + right);
      }
    }
  }
}

void small_product_kernel(const double* a, const double* b, double* c, Index rows, Index inner,
                          Index columns) {
  const auto with = [&](auto tag) HWY_ATTR {
    if (rows >= 4) return product_in_tiles<4>(tag, a, b, c, rows, inner, columns);
    product_in_tiles<1>(tag, a, b, c, rows, inner, columns);
  };
  if (columns >= lanes<double>) return with(Tag<double>{});
  with(hn::CappedTag<double, 1>{});
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eigenwatch::cpu {

HWY_EXPORT(small_product_kernel);

void small_product(const double* a, const double* b, double* c, Index rows, Index inner,
                   Index columns) {
  HWY_DYNAMIC_DISPATCH(small_product_kernel)(a, b, c, rows, inner, columns);
}

}  // namespace eigenwatch::cpu
#endif
