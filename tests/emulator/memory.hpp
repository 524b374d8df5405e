// Device and pinned allocations. Callers hold the machine's lock.
#pragma once

#include <driver_types.h>

#include <cstddef>

#include "emulator/guarded_buffer.hpp"
#include "emulator/machine.hpp"

namespace eigenwatch::emulator {

struct Allocation {
  cudaMemoryType type;  ///< Device, or host for pinned memory.
  int device;
  GuardedBuffer buffer;
  Resource counted;

  bool on_device() const { return type == cudaMemoryTypeDevice; }
  /// For a pointer that find_allocation() traced here.
  bool holds(const void* pointer, std::size_t bytes) const;
};

/// On the current device.
void* allocate(cudaMemoryType type, std::size_t bytes);
void release(cudaMemoryType type, void* pointer);
std::size_t free_device_bytes();

/// The allocation that `pointer` is in or just past; null for pageable memory.
const Allocation* find_allocation(const void* pointer);

/// A device's memory is accessible only while one of these lives, so a host read of it traps.
class DeviceAccess {
 public:
  explicit DeviceAccess(int device);
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

 private:
  int device_;
};

}  // namespace eigenwatch::emulator
