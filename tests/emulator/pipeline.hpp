// Asynchronous copies into shared memory. Each one poisons its destination at once and arrives only
// when its own thread waits for it.
#pragma once

#include <cstddef>

namespace eigenwatch::emulator {

void queue_copy(void* shared, const void* global, std::size_t bytes);
void commit_copies();
/// Completes the running thread's committed batches, but for the latest `pending`.
void wait_for_copies(std::size_t pending);

}  // namespace eigenwatch::emulator
