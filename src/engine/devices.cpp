#include "eigenwatch/devices.hpp"

#include <fmt/core.h>

#include "backend/cpu/cpu.hpp"
#include "backend/cuda/cuda.hpp"
#include "core/parallel.hpp"
#include "cpu/kernels.hpp"
#include "engine/gpus.hpp"
#include "engine/self_check.hpp"

namespace eigenwatch {

DeviceList list_devices() {
  DeviceList list;
  list.devices.push_back(
      {"cpu", fmt::format("{} threads, {}", available_threads(), cpu::instruction_set())});
  try {
    for (DeviceInfo& device : cuda::list_devices()) list.devices.push_back(std::move(device));
  } catch (const DeviceError& error) {
    list.why_no_cuda = error.what();
  }
  return list;
}

void check_device(const std::string& id) {
  Gpus gpus({.device = id});
  if (gpus.usable().empty()) {
    self_check([](std::span<const Stream> streams) { return cpu::open(streams); });
  }
  for (const Gpu& gpu : gpus.usable()) {
    self_check([&](std::span<const Stream> streams) { return gpu.device().open(streams); });
  }
}

}  // namespace eigenwatch
