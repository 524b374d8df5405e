// Residuals, contributions and fault sizes, channel by channel.
#pragma once

#include "monitor/apply.hpp"

namespace eigenwatch {

Results<Matrix> deviations_of(Backend& backend, std::span<const Stream> streams,
                              const std::function<const Model&(Index)>& model_of, Deviation kind);

}  // namespace eigenwatch
