// What the lanes of a warp compute together.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "emulator/block.hpp"

namespace eigenwatch::emulator {

unsigned ballot(unsigned mask, bool vote, Site site);

/// Poison where `source` is outside the mask.
std::uint64_t shuffle_bits(unsigned mask, std::uint64_t bits, int source, Site site);

template <class T>
T shuffle(unsigned mask, T value, int source, Site site) {
  std::uint64_t bits = 0;
  static_assert(std::is_arithmetic_v<T> && sizeof value <= sizeof bits);
  std::memcpy(&bits, &value, sizeof value);
  bits = shuffle_bits(mask, bits, source, site);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// The fragments are laid out as kernels/cuda/portable.cuh says.
void mma_m8n8k4(double (&c)[2], double a, double b);
void mma_m16n8k4(double (&c)[4], const double (&a)[2], double b);
void mma_m16n8k8(float (&c)[4], const float (&a)[4], const float (&b)[2]);

float round_to_tf32(float value);

}  // namespace eigenwatch::emulator
