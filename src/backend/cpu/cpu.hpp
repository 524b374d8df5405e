// The CPU backend. Its results depend on the rows and the processor, never on the thread count.
#pragma once

#include "backend/backend.hpp"

namespace eigenwatch::cpu {

/// The streams must be in host memory, and outlive the backend.
std::unique_ptr<Backend> open(std::span<const Stream> streams);

}  // namespace eigenwatch::cpu
