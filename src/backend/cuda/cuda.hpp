// The CUDA backend as the engine sees it. Nothing touches CUDA before one of these is called.
#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "eigenwatch/devices.hpp"

namespace eigenwatch::cuda {

/// At least one, by ordinal. Throws DeviceError with the reason where there is none.
std::vector<DeviceInfo> list_devices();

/// Loads cuBLAS and cuSOLVER. `memory` is EngineOptions::memory. Throws DeviceError.
std::unique_ptr<Device> open_device(int ordinal, Index memory);

/// The ordinal of the device that holds `pointer`. Throws Error where it is not device memory.
int device_holding(const void* pointer);

}  // namespace eigenwatch::cuda
