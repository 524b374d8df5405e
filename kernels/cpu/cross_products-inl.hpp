// Sums over a tile's rows: of one channel, and of the products of two tiles' channels.
#if defined(EIGENWATCH_CPU_CROSS_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EIGENWATCH_CPU_CROSS_PRODUCTS_INL
#undef EIGENWATCH_CPU_CROSS_PRODUCTS_INL
#else
#define EIGENWATCH_CPU_CROSS_PRODUCTS_INL
#endif

#include "cpu/prefetcher.hpp"
#include "cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

/// The register tile: 12 sums, 3 held operands and 1 passing one fill AVX2's 16 registers.
inline constexpr Index cross_width = 4;
inline constexpr Index cross_height = 3;

#if HWY_TARGET != HWY_SCALAR

template <class D>
HWY_INLINE auto add_blocks(D /*tag*/, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D{}) * sizeof(hn::TFromD<D>) == 16) {
    return v;
  } else {
    const hn::Half<D> half;
    return add_blocks(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v));
  }
}

/// totals[i] += the sum of the lanes of v[i].
HWY_INLINE void add_lane_sums(Vector<float> (&v)[cross_width], double* totals) {
  transpose_blocks(v);
  HWY_ALIGN float sums[cross_width];
  hn::Store(add_blocks(Tag<float>{}, (v[0] + v[1]) + (v[2] + v[3])), hn::Full128<float>{}, sums);
  for (Index i = 0; i < cross_width; ++i) totals[i] += sums[i];
}

HWY_INLINE void add_lane_sums(Vector<double> (&v)[cross_width], double* totals) {
  const hn::Full128<double> two;
  for (Index i = 0; i < cross_width; i += 2) {
    Vector<double> pair[2] = {v[i], v[i + 1]};
    transpose_blocks(pair);
    hn::StoreU(hn::LoadU(two, totals + i) + add_blocks(Tag<double>{}, pair[0] + pair[1]), two,
               totals + i);
  }
}

#else

template <class V>
HWY_INLINE void add_lane_sums(V (&v)[cross_width], double* totals) {
  for (Index i = 0; i < cross_width; ++i) totals[i] += hn::GetLane(v[i]);
}

#endif

/// totals[i] += the sum of channel `first` + i, for cross_width channels.
template <class T>
void add_channel_sums(Tile<T> tile, Index first, Index rows, double* totals) {
  const Tag<T> tag;
  Vector<T> sums[cross_width];
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (Index r = 0; r < rows; r += lanes<T>) {
    for (Index j = 0; j < cross_width; ++j) sums[j] += hn::Load(tag, tile.channel(first + j) + r);
  }
  add_lane_sums(sums, totals);
}

template <Index Height, class T>
HWY_INLINE void add_register_tile(const T* left, const T* right, Index pitch, Index rows,
                                  double* totals, Index totals_pitch) {
  const Tag<T> tag;
  Vector<T> sums[Height][cross_width];
  for (Index i = 0; i < Height; ++i) {
    for (Index j = 0; j < cross_width; ++j) sums[i][j] = hn::Zero(tag);
  }
  for (Index r = 0; r < rows; r += lanes<T>) {
    Vector<T> held[Height];
    for (Index i = 0; i < Height; ++i) held[i] = hn::Load(tag, left + i * pitch + r);
    for (Index j = 0; j < cross_width; ++j) {
      const auto passing = in_register(hn::Load(tag, right + j * pitch + r));
      for (Index i = 0; i < Height; ++i) sums[i][j] = hn::MulAdd(held[i], passing, sums[i][j]);
    }
  }
#pragma GCC unroll 4
  for (Index i = 0; i < Height; ++i) add_lane_sums(sums[i], totals + i * totals_pitch);
}

/// totals(i, j) += left's channel i . right's channel j, for i in [first_left, left.channels) and
/// cross_width channels j from `first_right`. The tiles share their pitch. Each lane adds few
/// products in T before they move to float64, which keeps float32 sums accurate.
template <class T>
void add_cross_products(Tile<T> left, Index first_left, Tile<T> right, Index first_right,
                        Index rows, double* totals, Index totals_pitch, Prefetcher& prefetcher) {
  const T* passing = right.channel(first_right);
  for (Index i = first_left; i < left.channels;) {
    prefetcher.step();
    double* corner = totals + i * totals_pitch + first_right;
    const Index remaining = left.channels - i;
    // Two tiles of height 2 keep the multipliers busier than one of 3 and one of 1.
    if (remaining == 1) {
      add_register_tile<1>(left.channel(i), passing, left.pitch, rows, corner, totals_pitch);
      i += 1;
    } else if (remaining == 2 || remaining == 4) {
      add_register_tile<2>(left.channel(i), passing, left.pitch, rows, corner, totals_pitch);
      i += 2;
    } else {
      add_register_tile<3>(left.channel(i), passing, left.pitch, rows, corner, totals_pitch);
      i += 3;
    }
  }
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
