// One batch on one lane.
#pragma once

#include <memory>
#include <span>

#include "backend/backend.hpp"
#include "backend/cuda/lane_pool.hpp"

namespace eigenwatch::cuda {

std::unique_ptr<Backend> make_backend(LaneLease lane, std::span<const Stream> streams);

}  // namespace eigenwatch::cuda
