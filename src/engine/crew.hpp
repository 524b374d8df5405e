// One thread for each lane of a split stream, since any call on a lane may block.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "backend/backend.hpp"

namespace eigenwatch {

/// Runs `work`, and marks a DeviceError from it as that lane's.
void blaming_lane(Index lane, const std::function<void()>& work);
/// Lane 0 where the error has no mark.
Index lane_at_fault(const DeviceError& error);

/// Lane 0 runs on the thread that owns the crew.
class Crew {
 public:
  /// Each of the other lanes gets a pool of `threads` for its parallel_for.
  Crew(Index lanes, int threads);

  Index lanes() const { return std::ssize(errors_); }
  /// Calls `work(lane)` for all lanes at once and waits for them all; then throws the first error.
  void run(const std::function<void(Index lane)>& work);

 private:
  void serve(Index lane, const std::stop_token& stop);
  void work_on(Index lane);

  std::mutex mutex_;
  std::condition_variable_any started_, ended_;
  const std::function<void(Index)>* work_ = nullptr;
  Index turn_ = 0;
  Index working_ = 0;
  std::vector<std::exception_ptr> errors_;
  std::vector<std::jthread> helpers_;  // Last, so that they end before all that they use.
};

}  // namespace eigenwatch
