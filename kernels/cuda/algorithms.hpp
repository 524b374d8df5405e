// Sorting and selection. All of Thrust is behind this header, because it is slow to compile.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>

#include "eigenwatch/array.hpp"

namespace eigenwatch::cuda {

/// Hands out device memory that stays valid for the work on the stream. Its exceptions pass
/// through.
using TemporaryMemory = std::function<void*(Index bytes)>;

/// `keys` are the SortKey of that precision.
cudaError_t sort_keys(void* keys, Index count, Precision precision, const TemporaryMemory& memory,
                      cudaStream_t stream);

/// Lists, in order, the rows that have an alarm but no top channel yet. Waits for the stream.
cudaError_t select_unexplained_alarms(const std::uint8_t* alarm, const std::int32_t* top_channel,
                                      std::int32_t rows, std::int32_t* selected,
                                      Index& selected_count, const TemporaryMemory& memory,
                                      cudaStream_t stream);

}  // namespace eigenwatch::cuda
