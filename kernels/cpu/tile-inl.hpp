// Every pass works on tiles: a cache-sized run of rows, shifted and stored channel by channel.
// Vectors then run along the rows, so no channel count needs padding and no row needs a
// horizontal sum.
//
// Highway includes this file once per instruction set, hence the toggling guard.
#if defined(EIGENWATCH_CPU_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EIGENWATCH_CPU_TILE_INL
#undef EIGENWATCH_CPU_TILE_INL
#else
#define EIGENWATCH_CPU_TILE_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "cpu/scratch.hpp"
#include "eigenwatch/view.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>{});

/// Stops GCC from loading a value again for each instruction that uses it.
template <class V>
HWY_INLINE V in_register(V v) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(v.raw));
#endif
  return v;
}

template <class T>
struct Tile {
  T* values = nullptr;
  Index channels = 0;
  Index pitch = 0;

  /// An odd number of cache lines per channel, so that channels do not compete for cache sets.
  static Index pitch_for(Index rows) {
    constexpr Index line = 64 / sizeof(T);
    return (divide_up(rows, line) | 1) * line;
  }
  static Tile in(Scratch& scratch, Index channels, Index rows) {
    return {scratch.take<T>(channels * pitch_for(rows)), channels, pitch_for(rows)};
  }
  T* channel(Index c) const { return values + c * pitch; }
};

#if HWY_TARGET != HWY_SCALAR

/// A vector whose 128-bit blocks lie `stride` values apart in memory.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D tag, const T* first, Index stride) {
  constexpr Index blocks = hn::MaxLanes(D{}) * sizeof(T) / 16;
  if constexpr (blocks == 1) {
    return hn::LoadU(tag, first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_blocks(half, first + blocks / 2 * stride, stride),
                       load_blocks(half, first, stride));
  }
}

/// Transposes a square of values within each 128-bit block, where shuffles are cheapest.
HWY_INLINE void transpose_blocks(Vector<double> (&v)[2]) {
  const Tag<double> tag;
  const auto first = hn::InterleaveLower(tag, v[0], v[1]);
  v[1] = hn::InterleaveUpper(tag, v[0], v[1]);
  v[0] = first;
}

HWY_INLINE void transpose_blocks(Vector<float> (&v)[4]) {
  const Tag<float> tag;
  const Tag<double> pairs;
  Vector<double> low[2] = {hn::BitCast(pairs, hn::InterleaveLower(tag, v[0], v[1])),
                           hn::BitCast(pairs, hn::InterleaveLower(tag, v[2], v[3]))};
  Vector<double> high[2] = {hn::BitCast(pairs, hn::InterleaveUpper(tag, v[0], v[1])),
                            hn::BitCast(pairs, hn::InterleaveUpper(tag, v[2], v[3]))};
  transpose_blocks(low);
  transpose_blocks(high);
  v[0] = hn::BitCast(tag, low[0]);
  v[1] = hn::BitCast(tag, low[1]);
  v[2] = hn::BitCast(tag, high[0]);
  v[3] = hn::BitCast(tag, high[1]);
}

/// Stages whole vectors of rows whose channels are contiguous, and returns how many rows that was.
template <class T>
Index stage_by_transposing(const View& view, const T* shift, Tile<T> tile) {
  constexpr Index side = 16 / sizeof(T);
  if (view.channels < side) return 0;
  const Tag<T> tag;
  const Index stride = view.row_stride;
  const Index rows = view.rows / lanes<T> * lanes<T>;
  for (Index next = 0; next < view.channels; next += side) {
    const Index c = std::min(next, view.channels - side);  // The last group may overlap.
    const T* source = static_cast<const T*>(view.data) + c;
    Vector<T> shifts[side];
    for (Index i = 0; i < side; ++i) shifts[i] = hn::Set(tag, shift[c + i]);
    for (Index r = 0; r < rows; r += lanes<T>) {
      Vector<T> v[side];
      for (Index i = 0; i < side; ++i) {
        v[i] = load_blocks(tag, source + (r + i) * stride, side * stride);
      }
      transpose_blocks(v);
      for (Index i = 0; i < side; ++i) hn::Store(v[i] - shifts[i], tag, tile.channel(c + i) + r);
    }
  }
  return rows;
}

#else

template <class T>
Index stage_by_transposing(const View& /*view*/, const T* /*shift*/, Tile<T> /*tile*/) {
  return 0;
}

#endif

/// Fills the tile with the view's rows minus the shift, then with zeros up to `padded_rows`.
template <class Input, class T>
void stage(const View& view, const T* shift, Tile<T> tile, Index padded_rows) {
  Index done = 0;
  if constexpr (std::is_same_v<Input, T>) {
    if (view.channel_stride == 1) done = stage_by_transposing(view, shift, tile);
  }
  if (done == padded_rows) return;
  const Index rows = view.rows;
  const Index stride = view.row_stride;
  for (Index c = 0; c < view.channels; ++c) {
    const Input* HWY_RESTRICT source =
        static_cast<const Input*>(view.data) + c * view.channel_stride;
    T* HWY_RESTRICT target = tile.channel(c);
    const T offset = shift[c];
    if (stride == 1) {
      for (Index r = done; r < rows; ++r) target[r] = source[r] - offset;
    } else {
      for (Index r = done; r < rows; ++r) target[r] = source[r * stride] - offset;
    }
    std::fill(target + rows, target + padded_rows, T{0});
  }
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
