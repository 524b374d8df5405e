// What the doubles of cuBLAS and cuSOLVER have in common.
#pragma once

#include <omp.h>

#include <cstdint>
#include <functional>

#include "emulator/fault.hpp"
#include "emulator/machine.hpp"
#include "emulator/memory.hpp"
#include "emulator/queue.hpp"

namespace eigenwatch::emulator {

/// The frame of a library function: it returns `failure` where one is planned.
template <class Status, class Body>
Status library_call(Status failure, const Body& body) {
  const auto lock = lock_machine();
  return planned_error() != cudaSuccess ? failure : body();
}

struct LibraryHandle {
  int device = current_device();
  cudaStream_t stream = nullptr;
  Resource counted;

  Queue& queue() const {
    Queue& queue = queue_of(stream);
    if (device != current_device() || device != queue.device()) {
      fault("a library handle of device %d is used on another device", device);
    }
    return queue;
  }

  /// OpenBLAS stays on one thread, so that the bits do not depend on which thread waits.
  void submit(std::function<void()> work) const {
    queue().submit([work = std::move(work)] {
      const int threads = omp_get_max_threads();
      omp_set_num_threads(1);
      work();
      omp_set_num_threads(threads);
    });
  }
};

/// Faults unless the memory of `device` holds all `count` values.
template <class T>
void require_on_device(int device, const T* values, std::int64_t count, const char* name) {
  if (count == 0) return;
  const auto* const start = static_cast<const void*>(values);
  const Allocation* const allocation = find_allocation(start);
  if (allocation == nullptr || !allocation->on_device() || allocation->device != device) {
    fault("%s is not in the memory of device %d", name, device);
  }
  if (!allocation->holds(start, count * sizeof(T))) {
    fault("out of bounds: %s runs past the end of its allocation", name);
  }
}

}  // namespace eigenwatch::emulator
