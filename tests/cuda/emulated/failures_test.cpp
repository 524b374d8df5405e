// A device that fails or fills up.
#include <cuda_runtime_api.h>

#include "backend/cuda/cuda.hpp"
#include "cuda/every_step.hpp"
#include "cuda/fixture.hpp"
#include "eigenwatch/engine.hpp"
#include "emulator/control.hpp"

namespace eigenwatch::test {
namespace {

using emulator::Failure;
using emulator::ScopedMachine;

/// A narrow resident stream, and a wide one that is paged: between them they reach every call.
class Failures : public testing::Test {
 protected:
  static constexpr Index budget = 12 << 10;

  /// Fails each call in turn. `afterwards` gets the device, where it opened.
  template <class Afterwards>
  void fail_each_call(Failure failure, Afterwards afterwards) {
    const std::int64_t calls = count_calls();
    const std::int64_t resources = emulator::live_resources();
    for (std::int64_t n = 1; n <= calls && !HasFailure(); ++n) {
      SCOPED_TRACE(testing::Message() << "call " << n << " of " << calls);
      const ScopedMachine machine;
      emulator::fail_call(n, failure);
      std::unique_ptr<Device> device;
      try {
        device = cuda::open_device(0, budget);
        // A failure to release something goes unreported, and must then be harmless.
        EXPECT_TRUE(agree(every_step(*device, fleet), right));
      } catch (const DeviceError& error) {
        EXPECT_THAT(error.status(), testing::AnyOf(Status::device_error, Status::out_of_memory));
        if (device) afterwards(*device);
      }
      device.reset();
      EXPECT_EQ(emulator::live_resources(), resources);
    }
  }

  std::int64_t count_calls() const {
    const ScopedMachine machine;
    const std::int64_t before = emulator::calls_made();
    every_step(*cuda::open_device(0, budget), fleet);
    return emulator::calls_made() - before;
  }

  const std::vector<Stream> fleet = {with_gaps(8, 2).stream(Precision::float32),
                                     with_gaps(5, 65).stream()};
  const Answers right = every_step_on_cpu(fleet);
};

TEST_F(Failures, OfAnyOneCallLeakNothingAndLeaveTheLaneUsable) {
  fail_each_call(Failure::once,
                 [&](Device& device) { EXPECT_TRUE(agree(every_step(device, fleet), right)); });
}

TEST_F(Failures, OfTheWholeDeviceLeakNothing) {
  fail_each_call(Failure::device_lost,
                 [&](Device& device) { EXPECT_THROW(every_step(device, fleet), DeviceError); });
}

TEST_F(Failures, ToAllocateSayThatMemoryRanOut) {
  const ScopedMachine machine({.memory = 64 << 20});
  const auto device = cuda::open_device(0, 0);
  void* hog = nullptr;
  ASSERT_EQ(cudaMalloc(&hog, 64 << 20), cudaSuccess);
  EXPECT_THAT([&] { every_step(*device, fleet); }, testing::Throws<DeviceError>(testing::Property(
                                                       &Error::status, Status::out_of_memory)));
  ASSERT_EQ(cudaFree(hog), cudaSuccess);
  EXPECT_TRUE(agree(every_step(*device, fleet), right));
}

TEST_F(Failures, OfADeviceThatWasAskedForByNameFailTheStream) {
  const ScopedMachine machine;
  const Engine engine({.device = "cuda"});
  emulator::fail_call(1, Failure::device_lost);
  const auto models = engine.fit(sensors(300, 4, 1).stream());
  EXPECT_EQ(models[0].status(), Status::device_error);
  EXPECT_THAT(models[0].message(), testing::HasSubstr("CUDA failed while"));
}

}  // namespace
}  // namespace eigenwatch::test
