// FastICA's whitened rows and state on the CPU.
#pragma once

#include <functional>

#include "backend/backend.hpp"

namespace eigenwatch::cpu {

std::unique_ptr<IcaBatch> make_ica_batch(std::span<const IcaJob> jobs, const IcaSettings& settings,
                                         const std::function<const Stream&(Index)>& stream_of);

}  // namespace eigenwatch::cpu
