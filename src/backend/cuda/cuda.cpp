#include "backend/cuda/cuda.hpp"

#include <algorithm>
#include <string>

#include "backend/cuda/check.hpp"
#include "backend/cuda/cuda_backend.hpp"

namespace eigenwatch::cuda {
namespace {

std::string id_of(int ordinal) { return "cuda:" + std::to_string(ordinal); }

int device_count() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver) {
    cudaGetLastError();
    throw DeviceError(Status::device_error, "there is no NVIDIA driver that supports CUDA " +
                                                std::to_string(CUDART_VERSION / 1000));
  }
  check(error == cudaSuccess && count == 0 ? cudaErrorNoDevice : error, "looking for devices");
  return count;
}

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "asking about the device");
  return value;
}

LaneSettings settings_for(int ordinal, Index memory) {
  if (const int count = device_count(); ordinal < 0 || ordinal >= count) {
    throw DeviceError(Status::device_error,
                      "there is no " + id_of(ordinal) + "; the last device is " + id_of(count - 1));
  }
  if (attribute(cudaDevAttrComputeCapabilityMajor, ordinal) < 8) {
    throw DeviceError(Status::device_error,
                      id_of(ordinal) + " is too old: it needs compute capability 8.0 or later");
  }
  const CurrentDevice current(ordinal);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  // Data-centre cards report 2, and consumer cards 32 or 64.
  const bool fast_float64 = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal) <= 4;
  return {ordinal, fast_float64, Budget::of_one_lane(static_cast<Index>(free), memory)};
}

class CudaDevice final : public Device {
 public:
  /// The first lane is made at once, so that a missing library shows before any work is sent.
  explicit CudaDevice(const LaneSettings& settings) : pool_(settings) { pool_.acquire(); }

  std::string id() const override { return id_of(pool_.settings().ordinal); }
  int lanes() const override { return tuning::lanes; }
  Index batch_bytes() const override { return std::min(resident_bytes(), tuning::batch_bytes); }
  Index resident_bytes() const override {
    return std::max<Index>(pool_.settings().budget.resident, 1);
  }
  std::unique_ptr<Backend> open(std::span<const Stream> streams) override {
    return make_backend(pool_.acquire(), streams);
  }

 private:
  LanePool pool_;
};

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices(device_count());
  for (int ordinal = 0; ordinal < std::ssize(devices); ++ordinal) {
    cudaDeviceProp card{};
    check(cudaGetDeviceProperties(&card, ordinal), "asking about the device");
    devices[ordinal] = {
        id_of(ordinal),
        std::string(card.name) + ", sm_" + std::to_string(10 * card.major + card.minor),
        static_cast<Index>(card.totalGlobalMem)};
  }
  return devices;
}

std::unique_ptr<Device> open_device(int ordinal, Index memory) {
  return std::make_unique<CudaDevice>(settings_for(ordinal, memory));
}

int device_holding(const void* pointer) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, pointer), "locating a stream's memory");
  if (found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged)
    return found.device;
  throw Error(Status::bad_input,
              "the view is marked Memory::device, but its data is not in a CUDA device's memory");
}

}  // namespace eigenwatch::cuda
