#include "backend/cuda/lane_pool.hpp"

namespace eigenwatch::cuda {

LanePool::LanePool(const LaneSettings& settings) : settings_(settings), idle_(tuning::lanes) {}

LanePool::~LanePool() {
  const CurrentDevice current(settings_.ordinal, std::nothrow);
  idle_.clear();
}

LaneLease LanePool::acquire() {
  std::unique_ptr<Lane> lane = take();
  try {
    const CurrentDevice current(settings_.ordinal);
    if (!lane) lane = std::make_unique<Lane>(settings_);
    lane->arena().reset();
  } catch (...) {
    give_back(std::move(lane));
    throw;
  }
  return {lane.release(), [this](Lane* used) { give_back(std::unique_ptr<Lane>(used)); }};
}

/// The lane that was used last goes first, since its arena has already grown.
std::unique_ptr<Lane> LanePool::take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return !idle_.empty(); });
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void LanePool::give_back(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(lane));
  returned_.notify_one();
}

}  // namespace eigenwatch::cuda
