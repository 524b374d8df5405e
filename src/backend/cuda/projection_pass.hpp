// The pass over the rows that projecting, scoring and quantiles share.
#pragma once

#include <span>

#include "backend/cuda/lane.hpp"
#include "cuda/projection.hpp"

namespace eigenwatch::cuda {

/// Queues the work that fills each task's outputs.
void run_projections(Lane& lane, std::span<const ProjectionTask> tasks);

/// Finds the top channel of every alarm that still lacks one. Only those rows are read again. The
/// tasks' alarms must follow one another in one array, and likewise their top channels.
void blame_alarms(Lane& lane, std::span<const ProjectionTask> tasks);

}  // namespace eigenwatch::cuda
