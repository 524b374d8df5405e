// Stands in for the CUDA backend where the build has no toolkit.
#include "backend/cuda/cuda.hpp"

namespace eigenwatch::cuda {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError(Status::device_error, "this build of Eigenwatch has no CUDA support");
}

}  // namespace

std::vector<DeviceInfo> list_devices() { refuse(); }
std::unique_ptr<Device> open_device(int /*ordinal*/, Index /*memory*/) { refuse(); }
int device_holding(const void* /*pointer*/) { refuse(); }

}  // namespace eigenwatch::cuda
