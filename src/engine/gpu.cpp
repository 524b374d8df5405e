#include "engine/gpu.hpp"

#include <numeric>

#include "core/cancellation.hpp"

namespace eigenwatch {

Gpu::Gpu(int ordinal, std::unique_ptr<Device> device)
    : ordinal_(ordinal), device_(std::move(device)), meter_(device_->id(), device_->lanes()) {}

void Gpu::retire(const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = cause;
}

std::optional<Error> Gpu::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

int Gpu::lanes_wanted() const {
  const std::lock_guard lock(mutex_);
  return std::accumulate(line_.begin(), line_.end(), reserved_);
}

Gpu::Reservation::Reservation(Gpu& gpu, int lanes) : gpu_(gpu), lanes_(lanes) {
  constexpr std::chrono::milliseconds cancellation_poll(20);
  std::unique_lock lock(gpu.mutex_);
  const auto place = gpu.line_.insert(gpu.line_.end(), lanes);
  const auto served = [&] {
    return place == gpu.line_.begin() && gpu.reserved_ + lanes <= gpu.device_->lanes();
  };
  while (!served() && !is_cancelled()) gpu.line_moved_.wait_for(lock, cancellation_poll);
  gpu.line_.erase(place);
  gpu.line_moved_.notify_all();
  throw_if_cancelled();
  if (gpu.failure_) throw DeviceError(gpu.failure_->status(), gpu.failure_->what());
  gpu.reserved_ += lanes;
}

Gpu::Reservation::~Reservation() {
  const std::lock_guard lock(gpu_.mutex_);
  gpu_.reserved_ -= lanes_;
  gpu_.line_moved_.notify_all();
}

Gpu::Lane::Lane(Gpu& gpu, std::span<const Stream> streams) : spell_(gpu.meter_, 1) {
  streams_.reserve(streams.size());
  for (const Stream& stream : streams) streams_.push_back(spell_.timed(stream));
  backend_ = gpu.device_->open(streams_);
}

}  // namespace eigenwatch
