#include "backend/cuda/resources.hpp"

#include "backend/cuda/check.hpp"

namespace eigenwatch::cuda {

DeviceMemory allocate_on_device(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating device memory");
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "pinning host memory");
  return PinnedMemory(static_cast<std::byte*>(memory));
}

OwnedStream create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return OwnedStream(stream);
}

OwnedEvent create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return OwnedEvent(event);
}

CurrentDevice::CurrentDevice(int ordinal) { check(select(ordinal), "selecting the device"); }

CurrentDevice::CurrentDevice(int ordinal, std::nothrow_t) noexcept {
  if (select(ordinal) != cudaSuccess) cudaGetLastError();
}

CurrentDevice::~CurrentDevice() {
  if (changed_ && cudaSetDevice(previous_) != cudaSuccess) cudaGetLastError();
}

cudaError_t CurrentDevice::select(int ordinal) noexcept {
  if (const cudaError_t error = cudaGetDevice(&previous_)) return error;
  // Even to the same device: this binds a new thread to its context, which the libraries expect.
  const cudaError_t error = cudaSetDevice(ordinal);
  changed_ = error == cudaSuccess && previous_ != ordinal;
  return error;
}

}  // namespace eigenwatch::cuda
