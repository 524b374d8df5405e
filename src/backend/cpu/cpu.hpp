// The CPU backend. Its results depend on the rows and the processor, never on the thread count.
#pragma once

#include "backend/backend.hpp"
#include "core/budget.hpp"

namespace eigenwatch::cpu {

/// The streams must be in host memory, and outlive the backend. Copies of rows draw on `budget`.
std::unique_ptr<Backend> open(std::span<const Stream> streams, Budget& budget);
/// With no room for copies.
std::unique_ptr<Backend> open(std::span<const Stream> streams);

}  // namespace eigenwatch::cpu
