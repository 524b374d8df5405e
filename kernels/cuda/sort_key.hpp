// Keys that let one sort order many segments of statistics at once: by segment, then by value.
// A statistic is never negative, so its bits order as it does, and a NaN comes last.
#pragma once

#include <bit>
#include <cstdint>

namespace eigenwatch::cuda {

template <class T>
struct SortKeys;

/// A plain integer, which Thrust sorts by radix.
template <>
struct SortKeys<float> {
  using Key = std::uint64_t;

  static constexpr Key key(std::uint32_t segment, float value) {
    return Key{segment} << 32 | std::bit_cast<std::uint32_t>(value);
  }
  static constexpr float value(Key key) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(key));
  }
};

template <>
struct SortKeys<double> {
  struct alignas(16) Key {
    std::uint64_t segment;
    std::uint64_t bits;

    constexpr bool operator<(const Key& other) const {
      return segment != other.segment ? segment < other.segment : bits < other.bits;
    }
  };

  static constexpr Key key(std::uint32_t segment, double value) {
    return {segment, std::bit_cast<std::uint64_t>(value)};
  }
  static constexpr double value(const Key& key) { return std::bit_cast<double>(key.bits); }
};

template <class T>
using SortKey = typename SortKeys<T>::Key;

}  // namespace eigenwatch::cuda
