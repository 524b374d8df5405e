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

/// Column-major matrices in device memory, `stride` elements apart.
template <class T>
struct Matrices {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  std::int64_t stride = 0;

  bool well_formed() const { return rows >= 0 && columns >= 0 && leading >= rows && leading >= 1; }
  T* operator[](std::int64_t index) const { return data + index * stride; }

  void require_on_device(std::int64_t count, const char* what) const {
    if (rows == 0 || columns == 0 || count == 0) return;
    const std::int64_t elements = (count - 1) * stride + (columns - 1) * leading + rows;
    require_device_range(data, elements * sizeof(T), what);
  }
};

}  // namespace eigenwatch::emulator
