// One CUDA device as an engine's calls share it: its lanes, its usage and whether it has failed.
#pragma once

#include <condition_variable>
#include <list>
#include <optional>

#include "engine/meter.hpp"

namespace eigenwatch {

/// Devices past this ordinal are not used.
inline constexpr int most_gpus = 64;

/// Safe to use from several threads.
class Gpu {
 public:
  Gpu(int ordinal, std::unique_ptr<Device> device);

  int ordinal() const { return ordinal_; }
  Device& device() const { return *device_; }
  Meter& meter() { return meter_; }

  /// For good: CUDA cannot recover from most errors without resetting the application's context.
  void retire(const Error& cause);
  std::optional<Error> failure() const;

  /// Those that are reserved or asked for.
  int lanes_wanted() const;

  /// The right to open some lanes without waiting. Requests are served whole and in turn, so
  /// callers that each want several GPUs cannot deadlock if they ask in order of ordinal.
  class Reservation {
   public:
    /// Waits its turn. Throws DeviceError if the GPU has failed by then.
    Reservation(Gpu& gpu, int lanes);
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation();

   private:
    Gpu& gpu_;
    int lanes_;
  };

  /// A batch on one reserved lane.
  class Lane {
   public:
    Lane(Gpu& gpu, std::span<const Stream> streams);
    ~Lane() { spell_.count(backend_->copies()); }

    Backend& backend() const { return *backend_; }

   private:
    Meter::Spell spell_;
    std::vector<Stream> streams_;
    std::unique_ptr<Backend> backend_;
  };

 private:
  int ordinal_;
  std::unique_ptr<Device> device_;
  Meter meter_;

  mutable std::mutex mutex_;
  std::condition_variable line_moved_;
  std::list<int> line_;  // The lanes that each waiting request wants.
  int reserved_ = 0;
  std::optional<Error> failure_;
};

}  // namespace eigenwatch
