// Small fleets with known answers, which a device must get right before it is trusted.
#pragma once

#include <functional>

#include "backend/backend.hpp"

namespace eigenwatch {

using OpenBackend = std::function<std::unique_ptr<Backend>(std::span<const Stream>)>;

/// Throws Error, naming what was wrong.
void self_check(const OpenBackend& open);

}  // namespace eigenwatch
