// backend/cuda/cuda.hpp for three devices that are the CPU backend in disguise. The emulator's one
// lock would order all lanes, and so hide their races.
#include "backend/cpu/cpu.hpp"
#include "backend/cuda/cuda.hpp"

namespace eigenwatch::cuda {
namespace {

constexpr int device_count = 3;

class FakeGpu final : public Device {
 public:
  FakeGpu(int ordinal, Index memory)
      : ordinal_(ordinal), resident_bytes_(memory > 0 ? memory / lanes() : Index{1} << 30) {}

  std::string id() const override { return "cuda:" + std::to_string(ordinal_); }
  int lanes() const override { return 2; }
  Index batch_bytes() const override { return resident_bytes_; }
  Index resident_bytes() const override { return resident_bytes_; }
  std::unique_ptr<Backend> open(std::span<const Stream> streams) override {
    return cpu::open(streams);
  }

 private:
  int ordinal_;
  Index resident_bytes_;
};

}  // namespace

std::vector<DeviceInfo> list_devices() { return std::vector<DeviceInfo>(device_count); }

std::unique_ptr<Device> open_device(int ordinal, Index memory) {
  return std::make_unique<FakeGpu>(ordinal, memory);
}

int device_holding(const void* /*pointer*/) {
  throw Error(Status::bad_input, "a fake GPU has no memory");
}

}  // namespace eigenwatch::cuda
