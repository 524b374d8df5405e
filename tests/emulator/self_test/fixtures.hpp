#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <vector>

#include "cuda/portable.cuh"
#include "emulator/control.hpp"

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

namespace eigenwatch::emulator {

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) { EXPECT_CUDA(cudaMalloc(&data_, bytes())); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    EXPECT_CUDA(cudaMemcpy(data_, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::vector<T> download(cudaStream_t stream = nullptr) const {
    std::vector<T> values(size_);
    EXPECT_CUDA(cudaMemcpyAsync(values.data(), data_, bytes(), cudaMemcpyDeviceToHost, stream));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

inline auto make_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>(stream, cudaStreamDestroy);
}

inline auto make_event() {
  cudaEvent_t event = nullptr;
  EXPECT_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>(event, cudaEventDestroy);
}

inline auto make_pinned(float value) {
  void* pinned = nullptr;
  EXPECT_CUDA(cudaMallocHost(&pinned, sizeof value));
  return std::unique_ptr<float, decltype(&cudaFreeHost)>(new (pinned) float(value), cudaFreeHost);
}

inline __global__ void fill(float* values, float value) { values[threadIdx.x] = value; }

/// Launches on the default stream and waits.
template <class Kernel, class... Arguments>
void run(Kernel kernel, const cuda::LaunchShape& shape, const Arguments&... arguments) {
  EXPECT_CUDA(cuda::launch(kernel, shape, arguments...));
  EXPECT_CUDA(cudaDeviceSynchronize());
}

}  // namespace eigenwatch::emulator
