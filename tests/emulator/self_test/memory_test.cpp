// Accesses that a device would let pass unnoticed, or answer with a vague error much later.
#include "emulator/self_test/fixtures.hpp"

namespace eigenwatch::emulator {
namespace {

using testing::Each;
using testing::IsNan;

// Under ASan its own report comes first.
constexpr const char* overrun = "out of bounds|use-after-poison";

__global__ void write_device(float* values, int index) { values[index] = 1; }
__global__ void write_shared(int index) { cuda::dynamic_shared<float>()[index] = 1; }
__global__ void read_device(float* values, int index) { values[0] = values[index]; }

TEST(Memory, StartsAsNan) { EXPECT_THAT(DeviceArray<double>(1000).download(), Each(IsNan())); }

TEST(MemoryDeathTest, AWriteOutsideADeviceArray) {
  const DeviceArray<float> values(100);
  run(write_device, {1, 1}, values.data(), 99);
  for (const int index : {-1, 100, 5000}) {
    EXPECT_DEATH(run(write_device, {1, 1}, values.data(), index), overrun) << index;
  }
}

TEST(MemoryDeathTest, AReadPastADeviceArray) {
  const DeviceArray<float> values(128);
  run(read_device, {1, 1}, values.data(), 127);
  EXPECT_DEATH(run(read_device, {1, 1}, values.data(), 128), overrun);
}

TEST(MemoryDeathTest, AWriteOutsideSharedMemory) {
  const cuda::LaunchShape shape{1, 1, 9 * sizeof(float)};
  run(write_shared, shape, 8);
  for (const int index : {-1, 9, 5000}) {
    EXPECT_DEATH(run(write_shared, shape, index), overrun) << index;
  }
}

TEST(MemoryDeathTest, AHostReadOfDeviceMemory) {
  const DeviceArray<float> values(1);
  run(fill, {1, 1}, values.data(), 1);
  EXPECT_DEATH(std::printf("%f", *values.data()), "device memory touched by the host");
}

TEST(MemoryDeathTest, AKernelGivenPageableMemory) {
  float value = 0;
  EXPECT_DEATH(run(fill, {1, 1}, &value, 1), "cannot reach");
}

TEST(Memory, ACopyMustFitAndNameItsDirection) {
  const DeviceArray<float> device(1);
  float host[2] = {};
  EXPECT_EQ(cudaMemcpy(device.data(), host, 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device.data(), host, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
}

#ifdef __SANITIZE_ADDRESS__
TEST(MemoryDeathTest, AReadWithinTheAlignmentSlack) {
  const DeviceArray<float> values(100);
  EXPECT_DEATH(run(read_device, {1, 1}, values.data(), 100), "use-after-poison");
}

TEST(MemoryDeathTest, AMisalignedVectorLoad) {
  const auto load = +[](float* values) {
    const float4 four = __ldg(reinterpret_cast<const float4*>(values + 1));
    values[0] = four.w;
  };
  const DeviceArray<float> values(8);
  EXPECT_DEATH(run(load, {1, 1}, values.data()), "misaligned address");
}
#endif

}  // namespace
}  // namespace eigenwatch::emulator
