#include "engine/crew.hpp"

#include "core/cancellation.hpp"
#include "core/parallel.hpp"

namespace eigenwatch {
namespace {

struct LaneError : DeviceError {
  LaneError(const DeviceError& error, Index lane) : DeviceError(error), lane(lane) {}
  Index lane;
};

}  // namespace

void blaming_lane(Index lane, const std::function<void()>& work) try {
  work();
} catch (const DeviceError& error) {
  throw LaneError(error, lane);
}

Index lane_at_fault(const DeviceError& error) {
  const auto* marked = dynamic_cast<const LaneError*>(&error);
  return marked != nullptr ? marked->lane : 0;
}

Crew::Crew(Index lanes, int threads) : errors_(lanes) {
  for (Index lane = 1; lane < lanes; ++lane) {
    helpers_.emplace_back(
        [this, lane, threads, flag = current_cancellation()](const std::stop_token& stop) {
          const CancellationScope scope(flag);
          ThreadPool(threads).run([&] { serve(lane, stop); });
        });
  }
}

void Crew::run(const std::function<void(Index)>& work) {
  {
    const std::lock_guard lock(mutex_);
    work_ = &work;
    working_ = lanes();
    ++turn_;
  }
  started_.notify_all();
  work_on(0);
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return working_ == 0; });
  for (const std::exception_ptr& error : errors_) {
    if (error) std::rethrow_exception(error);
  }
}

void Crew::serve(Index lane, const std::stop_token& stop) {
  for (Index turns_served = 0;; ++turns_served) {
    std::unique_lock lock(mutex_);
    if (!started_.wait(lock, stop, [&] { return turn_ > turns_served; })) return;
    lock.unlock();
    work_on(lane);
  }
}

void Crew::work_on(Index lane) {
  errors_[lane] = nullptr;
  try {
    blaming_lane(lane, [&] { (*work_)(lane); });
  } catch (...) {
    errors_[lane] = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (--working_ == 0) ended_.notify_one();
}

}  // namespace eigenwatch
