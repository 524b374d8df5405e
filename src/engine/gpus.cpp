#include "engine/gpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backend/cuda/cuda.hpp"
#include "core/cancellation.hpp"
#include "core/parallel.hpp"
#include "engine/self_check.hpp"

namespace eigenwatch {
namespace {

/// The N of "cuda:N".
std::optional<int> ordinal_in(std::string_view id) {
  constexpr std::string_view prefix = "cuda:";
  if (!id.starts_with(prefix)) return {};
  int ordinal = -1;
  const auto parsed = std::from_chars(id.data() + prefix.size(), id.data() + id.size(), ordinal);
  if (parsed.ptr != id.data() + id.size() || ordinal < 0) return {};
  return ordinal;
}

}  // namespace

Gpus::Gpus(const EngineOptions& options)
    : ordinal_(ordinal_in(options.device)), memory_(options.memory) {
  if (options.device == "cpu") {
    choice_ = Choice::cpu;
  } else if (options.device == "cuda" || ordinal_) {
    choice_ = Choice::cuda;
    usable();
  } else if (options.device != "auto") {
    throw std::invalid_argument(
        fmt::format("unknown device \"{}\"; use auto, cpu, cuda or cuda:N", options.device));
  }
}

std::deque<Gpu>& Gpus::usable() {
  const std::lock_guard lock(mutex_);
  if (!started_ && !forbidden()) {
    const CancellationScope uninterrupted(nullptr);  // Or a device would seem to fail its check.
    // The self-check waits for threads while the lock is held.
    run_isolated([&] { open_devices(); });
    started_ = true;
  }
  return devices_;
}

Gpu& Gpus::with_ordinal(int ordinal) {
  const auto found = std::ranges::find(usable(), ordinal, &Gpu::ordinal);
  if (found != devices_.end()) return *found;
  if (!trouble_.empty()) throw Error(Status::device_error, trouble_);
  throw Error(Status::device_error,
              fmt::format("the rows are on cuda:{}, which this engine does not use", ordinal));
}

void Gpus::open_devices() {
  int count = 0;
  try {
    count = std::min(static_cast<int>(cuda::list_devices().size()), most_gpus);
  } catch (const DeviceError&) {
    if (!automatic()) throw;
  }
  if (ordinal_ >= count) {
    throw DeviceError(
        Status::device_error,
        fmt::format("there is no cuda:{}; the last device is cuda:{}", *ordinal_, count - 1));
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (ordinal_ && ordinal != *ordinal_) continue;
    try {
      std::unique_ptr<Device> device = cuda::open_device(ordinal, memory_);
      if (automatic())
        self_check([&](std::span<const Stream> streams) { return device->open(streams); });
      devices_.emplace_back(ordinal, std::move(device));
    } catch (const Error& error) {
      const bool last_chance = devices_.empty() && (ordinal_ || ordinal == count - 1);
      if (!automatic() && last_chance) throw;
      trouble_ = fmt::format("cuda:{} cannot be used: {}", ordinal, error.what());
    }
  }
}

}  // namespace eigenwatch
