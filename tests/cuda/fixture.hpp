// What the tests of the CUDA backend share.
#pragma once

#include <gmock/gmock.h>

#include "backend/backend.hpp"
#include "support/table.hpp"

namespace eigenwatch::test {

/// Skips where there is no device, or fails if EIGENWATCH_REQUIRE_CUDA is set.
class CudaBackend : public testing::Test {
 protected:
  void SetUp() override;
};

/// A copy in the current device's memory, with the same strides, that starts `misalignment` values
/// after an aligned address.
Stream on_device(const Stream& host, Index misalignment = 0);

/// Normal values around 100, with a NaN and an infinity where there are rows enough.
Table with_gaps(Index rows, Index channels);

/// Both precisions, and every kernel: each narrow width, odd channel counts, and two wide streams.
std::vector<Stream> ragged_fleet();

}  // namespace eigenwatch::test
