// Where a batch's rows are, and how a step gets to see them on the device.
//
// A stream in device memory is used in place. Those on the host that fit the lane's budget are
// uploaded once, for all steps. The others are paged through in every step.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "backend/cuda/lane.hpp"
#include "backend/jobs.hpp"
#include "eigenwatch/stream.hpp"

namespace eigenwatch::cuda {

/// The rows of a job, and the scratch memory that it takes to work on them.
struct Demand {
  Rows rows;
  Index bytes_per_piece = 0;
  Index bytes_per_row = 0;
  Index row_step = 1;  ///< Pieces begin at multiples of it.
};

/// Some of a job's rows, at least one, in device memory.
struct Piece {
  Index job;
  Index first;  ///< Counted from the first of the job's rows.
  View rows;
};

/// The pieces that fit the budget together, at most one of each job.
using Wave = std::span<const Piece>;

inline Index row_bytes(const View& view) { return view.channels * bytes_per_value(view.precision); }

class BatchRows {
 public:
  /// Starts the upload. The rows stay in the lane's arena.
  BatchRows(Lane& lane, std::span<const Stream> streams);

  /// Has no data where the stream is paged.
  const View& view(Index stream) const { return views_[stream]; }

  /// What the rows leave of the budget's resident bytes.
  Index room() const { return room_; }

  /// Shows every row of every job to `work`, in order. What it takes from the arena lasts one wave.
  void for_each_wave(std::span<const Demand> jobs, const std::function<void(Wave)>& work);

  // As in Backend.
  std::vector<Matrix> gather(std::span<const SampleJob> jobs);
  std::vector<Index> add(std::span<const Matrix> matrices);
  std::vector<Index> sample(std::span<const SampleJob> jobs);

 private:
  /// Chosen rows in the arena, a part per job.
  struct Gathered {
    Packing packing;
    const std::byte* device;
  };

  bool paged(Index stream) const { return views_[stream].memory == Memory::host; }
  std::vector<Index> admit(std::span<const Stream> streams);
  std::vector<View> upload(std::span<const Rows> wanted);
  void page_in(std::span<const Demand> jobs, std::span<Piece> pieces);
  /// The first takes the jobs whose streams are paged, and the second takes the others.
  Gathered gather_from_host(std::span<const SampleJob> jobs);
  Gathered gather_on_device(std::span<const SampleJob> jobs);

  Lane& lane_;
  Index room_;
  std::vector<View> views_;
  std::vector<const Stream*> streams_;  // Null for a sample, which is only on the device.
  std::deque<std::vector<Stream>> added_;
};

}  // namespace eigenwatch::cuda
