#include "cuda/fixture.hpp"

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdlib>

#include "backend/cuda/check.hpp"
#include "backend/cuda/cuda.hpp"
#include "backend/cuda/resources.hpp"

namespace eigenwatch::test {

void CudaBackend::SetUp() {
  try {
    cuda::list_devices();
  } catch (const DeviceError& error) {
    ASSERT_EQ(std::getenv("EIGENWATCH_REQUIRE_CUDA"), nullptr) << error.what();
    GTEST_SKIP() << error.what();
  }
}

Stream on_device(const Stream& host, Index misalignment) {
  View view = *host.view();
  const Index value_bytes = bytes_per_value(view.precision);
  const Index values =
      (view.rows - 1) * view.row_stride + (view.channels - 1) * view.channel_stride + 1;
  const std::shared_ptr<std::byte> memory(
      cuda::allocate_on_device((misalignment + values) * value_bytes));
  std::byte* const data = memory.get() + misalignment * value_bytes;
  cuda::check(cudaMemcpy(data, view.data, values * value_bytes, cudaMemcpyHostToDevice), "copying");
  // A copy from pageable memory may return before it has arrived.
  cuda::check(cudaDeviceSynchronize(), "waiting");
  view.data = data;
  view.memory = Memory::device;
  return {view, memory};
}

Table with_gaps(Index rows, Index channels) {
  Table table = normal(rows, channels, rows + channels);
  for (double& value : table.values) value += 100;
  if (rows > 20) {
    table(rows / 2, channels - 1) = NAN;
    table(rows - 1, 0) = INFINITY;
  }
  return table;
}

std::vector<Stream> ragged_fleet() {
  constexpr std::pair<Index, Index> shapes[] = {{1, 3},    {2311, 1}, {700, 16}, {333, 17},
                                                {597, 43}, {290, 64}, {150, 65}, {90, 140}};
  std::vector<Stream> fleet;
  for (const auto& [rows, channels] : shapes) {
    fleet.push_back(with_gaps(rows, channels).stream(Precision::float32));
    fleet.push_back(with_gaps(rows, channels).stream(Precision::float64));
  }
  return fleet;
}

}  // namespace eigenwatch::test
