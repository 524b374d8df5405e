// z = weights [x - mean, 1], and what becomes of each row of z: components, or a verdict.
#pragma once

#include <array>

#include "common/verdict.hpp"
#include "cuda/panels.hpp"
#include "cuda/tiling.hpp"
#include "cuda/tuning.hpp"

namespace eigenwatch::cuda {

/// A Projection or a ScoreRule in device memory, in the arithmetic of its variant.
struct DeviceRule {
  Variant variant;
  int outputs;  ///< Before padding.
  int leading;
  const void* weights;        ///< Row-major: variant.outputs rows of pitch_of(variant.width).
  const void* variances;      ///< variant.outputs of them.
  const void* blame_weights;  ///< Shaped like the weights, whose columns it scales.
  VerdictRule verdict;        ///< Holds the mean, also for a Projection.

  /// A narrow rule is square, with a width of 16, 32 or 64.
  constexpr bool narrow() const {
    return std::max(variant.width, variant.outputs) <= tuning::narrow_channels;
  }
};

/// Either `components` or `statistics` is set, and the last two only with the latter.
struct ProjectionTask {
  View rows;
  DeviceRule rule;
  void* components = nullptr;
  Tiling tiling = {};  ///< Of the components.
  std::array<void*, statistic_count> statistics{};
  std::uint8_t* alarm = nullptr;
  std::int32_t* top_channel = nullptr;
};

/// The whole pass for narrow rules of one variant: a block per tuning::tile_chunk_rows rows.
cudaError_t project_narrow(const Work<ProjectionTask>& work, const Variant& variant,
                           cudaStream_t stream);

/// Takes z from stack.projected and writes the outputs of each panel's task.
cudaError_t finish_panels(const PanelStack& stack, const ProjectionTask* tasks,
                          cudaStream_t stream);

/// Takes blame_weights' z from stack.centred. The largest magnitude, or the first of several, is
/// the row's top channel.
cudaError_t blame_panels(const PanelStack& stack, const ProjectionTask* tasks, cudaStream_t stream);

}  // namespace eigenwatch::cuda
