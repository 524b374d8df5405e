// Stops work under way. The request belongs to a thread and follows its work onto other threads, so
// no method or backend has to pass it on: every parallel_for is a point at which work may stop.
#pragma once

#include <atomic>

namespace eigenwatch {

/// True once the work is to stop. Null for work that cannot be cancelled.
using CancellationFlag = const std::atomic<bool>*;

/// The one that this thread works under.
CancellationFlag current_cancellation();

bool is_cancelled();
/// Throws an Error with Status::cancelled.
void throw_if_cancelled();

class CancellationScope {
 public:
  explicit CancellationScope(CancellationFlag flag);
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope();

 private:
  CancellationFlag previous_;
};

/// `work`, made to run under this thread's flag on whichever thread calls it.
template <class Work>
auto with_cancellation(Work work) {
  return [work, flag = current_cancellation()](auto... arguments) {
    const CancellationScope scope(flag);
    work(arguments...);
  };
}

}  // namespace eigenwatch
