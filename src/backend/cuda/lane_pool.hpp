// The lanes of one device. Each is created when it is first needed, and kept.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/cuda/lane.hpp"

namespace eigenwatch::cuda {

/// Gives its lane back as it goes.
using LaneLease = std::unique_ptr<Lane, std::function<void(Lane*)>>;

/// Safe to call from several threads. It must outlive its leases.
class LanePool {
 public:
  explicit LanePool(const LaneSettings& settings);
  ~LanePool();

  const LaneSettings& settings() const { return settings_; }
  /// Waits for a lane, whose arena is then empty.
  LaneLease acquire();

 private:
  /// Null stands for a lane that is yet to be created.
  std::unique_ptr<Lane> take();
  void give_back(std::unique_ptr<Lane> lane);

  LaneSettings settings_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace eigenwatch::cuda
