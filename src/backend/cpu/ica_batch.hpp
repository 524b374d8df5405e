// FastICA's whitened rows and state on the CPU.
#pragma once

#include <functional>

#include "backend/backend.hpp"
#include "core/budget.hpp"

namespace eigenwatch::cpu {

using StreamOf = std::function<const Stream&(Index number)>;

std::unique_ptr<IcaBatch> make_ica_batch(std::span<const IcaJob> jobs, const IcaSettings& settings,
                                         const StreamOf& stream_of, Budget& budget);

}  // namespace eigenwatch::cpu
