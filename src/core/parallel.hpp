// Threading for host code. oneTBB stays behind this header.
#pragma once

#include <functional>
#include <memory>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// Calls `body` for 0 to count - 1 on the threads of the surrounding ThreadPool, and rethrows the
/// first exception. Calls nest; a thread that waits here may run other bodies, so hold no lock and
/// no thread-local scratch across it. It throws once the work is cancelled (core/cancellation.hpp).
void parallel_for(Index count, const std::function<void(Index)>& body);

/// Runs `work` so that, while this thread waits in it, it takes no bodies from outside.
void run_isolated(const std::function<void()>& work);

/// The cores that this process may use.
int available_threads();

class ThreadPool {
 public:
  /// 0 takes every available core.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const;
  /// Runs `work` and waits; every parallel_for inside it shares this pool's threads.
  void run(const std::function<void()>& work) const;

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace eigenwatch
