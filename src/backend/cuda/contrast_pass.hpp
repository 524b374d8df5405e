// FastICA's pass over whitened rows. No two tasks of one pass may share their total.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "backend/cuda/lane.hpp"
#include "cuda/contrast.hpp"
#include "cuda/panels.hpp"

namespace eigenwatch::cuda {

/// The pass over narrow tasks. It is planned once, in the lane's arena, and then costs only its
/// launches: one per kind of task, and one to add up.
class FusedContrastPass {
 public:
  FusedContrastPass(Lane& lane, std::vector<ContrastTask> tasks);

  void queue(Contrast contrast) const;

 private:
  cudaStream_t stream_;
  std::vector<std::pair<Variant, Work<ContrastTask>>> chunks_;
  Work<ContrastTask> entries_{};
};

/// Plans and queues the pass over tasks of any width.
void run_contrast_pass(Lane& lane, std::span<const ContrastTask> tasks, Contrast contrast);

}  // namespace eigenwatch::cuda
