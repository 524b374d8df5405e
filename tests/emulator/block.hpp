// Runs the threads of one block as fibers. Each lane runs alone until it must wait for its warp,
// and each warp until it must wait for the block: as far apart as CUDA lets them drift, so a
// missing barrier gives a wrong answer every time.
#pragma once

#include <vector_types.h>

#include <array>
#include <functional>

// One block runs at a time, under the machine's lock.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;

namespace eigenwatch::emulator {

/// The line of kernel code at which a thread waits.
struct Site {
  explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}

  const char* file;
  int line;
};

/// Runs `thread` once per thread of blockDim. `backwards` lets the last threads lead.
void run_block(const std::function<void()>& thread, bool backwards);

// The rest is for the running thread.

int lane_index();

/// Returns how many of the block's threads voted true. All of them must wait at the same site.
int wait_for_block(bool vote, Site site);

/// What each lane brought to a warp operation; null for those outside its mask.
using WarpSlots = std::array<void*, warpSize>;
using WarpOperation = void (*)(const WarpSlots&);

/// Returns once every lane of `mask` has come to the same site, and `operation` has run once.
void wait_for_warp(unsigned mask, WarpOperation operation, void* slot, Site site);

}  // namespace eigenwatch::emulator
