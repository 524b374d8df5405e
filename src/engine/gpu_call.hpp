// Takes one call through the GPUs, and moves its work away from those that fail.
#pragma once

#include "engine/gpus.hpp"
#include "engine/task.hpp"

namespace eigenwatch {

enum class HostStreams { take, leave };

/// Under "auto", streams in host memory that no GPU finishes are left waiting, with a note.
/// The lanes share `threads` for their work on the host.
void run_on_gpus(const Call& call, Gpus& gpus, HostStreams host_streams, int threads);

}  // namespace eigenwatch
