// Several devices and host threads, injected failures, and the eigensolver's bad habits.
#include <cusolverDn.h>

#include <thread>

#include "emulator/self_test/fixtures.hpp"

namespace eigenwatch::emulator {
namespace {

using testing::Each;

TEST(Devices, EachHostThreadKeepsItsOwn) {
  const ScopedMachine scope({.devices = 2});
  std::vector<std::jthread> threads(4);
  for (int number = 0; auto& thread : threads) {
    thread = std::jthread([value = number++] {
      EXPECT_CUDA(cudaSetDevice(value % 2));
      const auto stream = make_stream();
      for (int round = 0; round < 50; ++round) {
        const DeviceArray<float> values(64);
        EXPECT_CUDA(cuda::launch(fill, {1, 64, 0, stream.get()}, values.data(), value));
        EXPECT_THAT(values.download(stream.get()), Each(value));
        cudaPointerAttributes attributes{};
        EXPECT_CUDA(cudaPointerGetAttributes(&attributes, values.data()));
        EXPECT_EQ(attributes.device, value % 2);
      }
    });
  }
}

TEST(DevicesDeathTest, StreamsAndMemoryBelongToOne) {
  const ScopedMachine scope({.devices = 2});
  const auto stream = make_stream();
  const DeviceArray<float> values(1);
  EXPECT_CUDA(cudaSetDevice(1));
  EXPECT_EQ(cuda::launch(fill, {1, 1, 0, stream.get()}, values.data(), 1),
            cudaErrorInvalidResourceHandle);
  EXPECT_DEATH(run(fill, {1, 1}, values.data(), 1), "device 1 cannot reach");
}

TEST(Failures, HitOnlyThePlannedCall) {
  const ScopedMachine scope;
  const std::int64_t calls = calls_made();
  void* memory = nullptr;
  fail_call(2);
  EXPECT_CUDA(cudaDeviceSynchronize());
  EXPECT_EQ(cudaMalloc(&memory, 1), cudaErrorMemoryAllocation);
  EXPECT_CUDA(cudaDeviceSynchronize());
  EXPECT_EQ(calls_made(), calls + 3);
}

TEST(Failures, ALostDeviceStillReleasesAndSparesTheOthers) {
  const ScopedMachine scope({.devices = 2});
  const std::int64_t resources = live_resources();
  {
    const auto stream = make_stream();
    const DeviceArray<float> values(1);
    EXPECT_EQ(live_resources(), resources + 2);
    fail_call(1, Failure::device_lost);
    EXPECT_NE(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_NE(cudaDeviceSynchronize(), cudaSuccess);
  }
  EXPECT_EQ(live_resources(), resources);
  EXPECT_CUDA(cudaSetDevice(1));
  EXPECT_CUDA(cudaDeviceSynchronize());
}

TEST(Failures, MemoryRunsOutAtTheCap) {
  const ScopedMachine scope({.memory = 1000});
  const DeviceArray<char> most(900);
  void* more = nullptr;
  EXPECT_EQ(cudaMalloc(&more, 101), cudaErrorMemoryAllocation);
}

class Eigensolver : public testing::Test {
 protected:
  Eigensolver() { cusolverDnCreate(&handle_); }
  ~Eigensolver() override { cusolverDnDestroy(handle_); }

  /// Of 1 by 1 matrices, whose eigenvectors are bare signs.
  cusolverStatus_t solve(const std::vector<double>& matrices, std::size_t workspace_short_by = 0) {
    const std::int64_t count = std::ssize(matrices);
    const DeviceArray<double> a(matrices), w(matrices.size());
    std::size_t device_bytes = 0, host_bytes = 0;
    const cusolverStatus_t query = cusolverDnXsyevBatched_bufferSize(
        handle_, nullptr, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, 1, CUDA_R_64F, a.data(),
        1, CUDA_R_64F, w.data(), CUDA_R_64F, &device_bytes, &host_bytes, count);
    if (query != CUSOLVER_STATUS_SUCCESS) return query;
    const DeviceArray<char> device(device_bytes - workspace_short_by);
    std::vector<char> host(host_bytes);
    const DeviceArray<int> info(matrices.size());
    const cusolverStatus_t status = cusolverDnXsyevBatched(
        handle_, nullptr, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, 1, CUDA_R_64F, a.data(),
        1, CUDA_R_64F, w.data(), CUDA_R_64F, device.data(), device.bytes(), host.data(),
        host.size(), info.data(), count);
    values_ = w.download();
    signs_ = a.download();
    return status;
  }

  std::vector<double> values_;
  std::vector<double> signs_;

 private:
  cusolverDnHandle_t handle_ = nullptr;
};

TEST_F(Eigensolver, GivesEitherSign) {
  const std::vector<double> matrices{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  EXPECT_EQ(solve(matrices), CUSOLVER_STATUS_SUCCESS);
  EXPECT_EQ(values_, matrices);
  EXPECT_THAT(signs_, testing::IsSupersetOf({-1.0, 1.0}));
}

TEST_F(Eigensolver, RefusesANanAShortWorkspaceAndAHugeBatch) {
  EXPECT_EQ(solve({1, NAN, 3}), CUSOLVER_STATUS_INTERNAL_ERROR);
  EXPECT_EQ(solve({1, 2, 3}, 1), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(solve(std::vector<double>(40'000, 1)), CUSOLVER_STATUS_INVALID_VALUE);
}

}  // namespace
}  // namespace eigenwatch::emulator
