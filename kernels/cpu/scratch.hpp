// Working memory that a thread reuses from call to call.
#pragma once

#include "eigenwatch/array.hpp"

namespace eigenwatch::cpu {

/// Meant to be thread_local. Never hold its memory across a parallel_for.
class Scratch {
 public:
  /// Aligned room for `count` values, with unspecified contents, valid until the next call.
  template <class T>
  T* take(Index count) {
    const Index bytes = count * Index{sizeof(T)};
    if (bytes > capacity_) {
      memory_ = allocate(bytes);
      capacity_ = bytes;
    }
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
};

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

}  // namespace eigenwatch::cpu
