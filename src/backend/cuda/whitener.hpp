// The whitened rows of a batch's FastICA jobs: a copy where the budget has room, else made afresh
// for each pass.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/cuda/batch_rows.hpp"
#include "cuda/projection.hpp"
#include "cuda/whitened.hpp"

namespace eigenwatch::cuda {

struct WhitenedPiece {
  Index job;
  WhitenedRows rows;
};

class Whitener {
 public:
  /// Queues the work that fills the copies, which stay in the lane's arena.
  Whitener(Lane& lane, BatchRows& rows, std::span<const IcaJob> jobs, double tolerance);

  /// Null where the job has none.
  const WhitenedRows* copy_of(Index job) const {
    return whole_[job].tiles ? &whole_[job] : nullptr;
  }

  /// Shows all rows of these jobs to `work`, in order, and at most one piece of a job at a time.
  void for_each_wave(std::span<const Index> jobs,
                     const std::function<void(std::span<const WhitenedPiece>)>& work);

 private:
  void whiten(std::span<const Index> jobs,
              const std::function<void(std::span<const WhitenedPiece>)>& then);

  Lane& lane_;
  BatchRows& rows_;
  std::vector<Index> streams_;
  std::vector<WhitenedRows> whole_;
  std::vector<DeviceRule> rules_;
};

}  // namespace eigenwatch::cuda
