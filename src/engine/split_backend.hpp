// One huge stream on several lanes, which a method sees as one backend.
#pragma once

#include "backend/backend.hpp"

namespace eigenwatch {

/// `stream` is number 0. Backend k holds part_of(rows, k, count) as its only stream, and must
/// outlive the result. Each lane works on the host with `threads`. A DeviceError tells its
/// lane_at_fault().
std::unique_ptr<Backend> split_backend(const Stream& stream, std::span<Backend* const> shards,
                                       int threads);

}  // namespace eigenwatch
