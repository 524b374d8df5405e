// The hardware that an Engine can use.
#pragma once

#include <string>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

struct DeviceInfo {
  std::string id;           ///< "cpu" or "cuda:N", as EngineOptions::device takes it.
  std::string description;  ///< For example "NVIDIA H100 80GB HBM3, sm_90" or "16 threads, AVX2".
  Index memory = 0;         ///< Bytes; 0 for the CPU.
};

struct DeviceList {
  std::vector<DeviceInfo> devices;  ///< The CPU comes first.
  std::string why_no_cuda;          ///< Empty where there is a CUDA device.
};

/// Starts the CUDA driver, if there is one.
DeviceList list_devices();

/// Fits and scores a small fleet with known answers on the device. Throws Error if they are wrong.
void check_device(const std::string& id);

}  // namespace eigenwatch
