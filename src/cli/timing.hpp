// Where a run's time went: the command's own reading and writing, and the engine's account.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "eigenwatch/engine.hpp"

namespace eigenwatch::cli {

/// Safe to use from several threads at once.
class Timing {
 public:
  void reading(const std::function<void()>& work) { read_.during(work); }
  void writing(const std::function<void()>& work) { write_.during(work); }

  /// The stages overlap, so they may add up to more than the whole. Call it once they have ended.
  std::string summary(const Engine& engine) const;

 private:
  using Clock = std::chrono::steady_clock;

  /// Runs while at least one thread is in the stage.
  class Stopwatch {
   public:
    void during(const std::function<void()>& work);
    double seconds() const { return elapsed_.count(); }

   private:
    void count(int change);

    std::mutex mutex_;
    int inside_ = 0;
    Clock::time_point last_change_;
    std::chrono::duration<double> elapsed_{};
  };

  Clock::time_point start_ = Clock::now();
  Stopwatch read_;
  Stopwatch write_;
};

}  // namespace eigenwatch::cli
