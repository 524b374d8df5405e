// Keeps one device's DeviceUsage. The clock is read per batch and per read, never per row.
#pragma once

#include <chrono>
#include <mutex>

#include "backend/backend.hpp"
#include "eigenwatch/usage.hpp"

namespace eigenwatch {

/// Adds up the time of several threads, of which at most `most_at_once` count at any moment.
class Stopwatch {
 public:
  explicit Stopwatch(int most_at_once) : most_at_once_(most_at_once) {}

  class Running {
   public:
    explicit Running(Stopwatch& watch) : watch_(watch) { watch_.advance(1); }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { watch_.advance(-1); }

   private:
    Stopwatch& watch_;
  };

  double seconds() { return advance(0); }

 private:
  using Clock = std::chrono::steady_clock;

  double advance(int joining);

  const int most_at_once_;
  std::mutex mutex_;
  int running_ = 0;
  Clock::time_point counted_until_;
  std::chrono::duration<double> counted_{};
};

/// Safe to use from several threads.
class Meter {
 public:
  /// The CPU counts as one lane, which all its threads share.
  Meter(std::string device, int lanes) : lanes_(lanes), totals_{std::move(device)} {}

  void count_finished(Index streams, Index rows);
  DeviceUsage usage();

  /// One spell of work on a lane.
  class Spell {
   public:
    /// The lane counts as wholly reading while `readers` of its threads are.
    Spell(Meter& meter, int readers);
    ~Spell();

    /// The same rows, for a backend. Reading them is timed, and so must end with the spell.
    Stream timed(const Stream& stream);
    void count(const Copies& copies) { copies_ = copies; }

   private:
    Meter& meter_;
    Stopwatch::Running busy_, on_lane_;
    int readers_;
    Stopwatch reading_;
    Copies copies_;
  };

 private:
  Stopwatch busy_{1};
  Stopwatch lanes_;
  std::mutex mutex_;
  DeviceUsage totals_;  // Its seconds are summed over the lanes, and leave out compute.
};

}  // namespace eigenwatch
