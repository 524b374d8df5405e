#include "emulator/warp.hpp"

#include <bit>
#include <cmath>

#include "emulator/fault.hpp"

namespace eigenwatch::emulator {
namespace {

constexpr unsigned whole_warp = ~0U;

struct Ballot {
  bool vote;
  unsigned result = 0;

  static void complete(const WarpSlots& slots) {
    unsigned votes = 0;
    for (int lane = 0; lane < warpSize; ++lane) {
      if (slots[lane] != nullptr && static_cast<Ballot*>(slots[lane])->vote) votes |= 1U << lane;
    }
    for (void* const slot : slots) {
      if (slot != nullptr) static_cast<Ballot*>(slot)->result = votes;
    }
  }
};

struct Shuffle {
  std::uint64_t offered;
  int source;
  std::uint64_t result = 0;

  static void complete(const WarpSlots& slots) {
    for (void* const slot : slots) {
      if (slot == nullptr) continue;
      auto& self = *static_cast<Shuffle*>(slot);
      const auto* const source = static_cast<Shuffle*>(slots[self.source]);
      self.result = source != nullptr ? source->offered : ~std::uint64_t{0};
    }
  }
};

/// One lane's part of C += A B, where A is M by K and B is K by 8.
template <class T, int M, int K>
struct Mma {
  static constexpr int row_groups = M / 8;

  T* c;
  const T* a;
  const T* b;

  static void complete(const WarpSlots& slots) {
    T left[M][K];
    T right[K][8];
    for (int lane = 0; lane < warpSize; ++lane) {
      if (slots[lane] == nullptr) fault("mma needs a whole warp, but lane %d is missing", lane);
      const auto& self = *static_cast<Mma*>(slots[lane]);
      const int g = lane / 4, t = lane % 4;
      for (int i = 0; i < M * K / warpSize; ++i) {
        left[g + 8 * (i % row_groups)][t + 4 * (i / row_groups)] = self.a[i];
      }
      for (int i = 0; i < K / 4; ++i) right[t + 4 * i][g] = self.b[i];
    }
    for (int lane = 0; lane < warpSize; ++lane) {
      T* const c = static_cast<Mma*>(slots[lane])->c;
      const int g = lane / 4, t = lane % 4;
      for (int i = 0; i < 2 * row_groups; ++i) {
        T sum = c[i];
        for (int k = 0; k < K; ++k) sum += left[g + 8 * (i / 2)][k] * right[k][2 * t + i % 2];
        c[i] = sum;
      }
    }
  }
};

template <class Operation>
Operation meet(unsigned mask, Operation slot, Site site = Site()) {
  wait_for_warp(mask, Operation::complete, &slot, site);
  return slot;
}

constexpr std::uint32_t last_tf32_bit = 1U << 13;

float truncate_to_tf32(float value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~(last_tf32_bit - 1));
}

}  // namespace

unsigned ballot(unsigned mask, bool vote, Site site) {
  return meet(mask, Ballot{vote}, site).result;
}

std::uint64_t shuffle_bits(unsigned mask, std::uint64_t bits, int source, Site site) {
  return meet(mask, Shuffle{bits, source}, site).result;
}

void mma_m8n8k4(double (&c)[2], double a, double b) {
  meet(whole_warp, Mma<double, 8, 4>{c, &a, &b});
}

void mma_m16n8k4(double (&c)[4], const double (&a)[2], double b) {
  meet(whole_warp, Mma<double, 16, 4>{c, a, &b});
}

void mma_m16n8k8(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
  float left[4];
  float right[2];
  for (int i = 0; i < 4; ++i) left[i] = truncate_to_tf32(a[i]);
  for (int i = 0; i < 2; ++i) right[i] = truncate_to_tf32(b[i]);
  meet(whole_warp, Mma<float, 16, 8>{c, left, right});
}

float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) + last_tf32_bit / 2;
  return truncate_to_tf32(std::bit_cast<float>(bits));
}

}  // namespace eigenwatch::emulator
