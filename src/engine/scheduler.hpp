// Decides where each stream runs, groups streams into batches, and contains their failures.
#pragma once

#include <functional>
#include <optional>

#include "core/budget.hpp"
#include "core/parallel.hpp"
#include "engine/gpus.hpp"

namespace eigenwatch {

/// What became of one stream, apart from the work's own result.
struct Outcome {
  std::optional<Error> error;
  std::string device;
  std::string note;
};

struct Task {
  /// Does the work for one batch; `positions` places the batch's streams in the whole call. It may
  /// run again for the same streams after an exception.
  std::function<void(Backend&, std::span<const Stream> batch, std::span<const Index> positions)>
      run;
  /// The rough cost in passes over the rows, from which "auto" picks a device.
  double passes = 1;
};

class Scheduler {
 public:
  explicit Scheduler(const EngineOptions& options);

  const ThreadPool& pool() const { return pool_; }

  /// Runs the task for every stream whose outcome has no error yet.
  void run(std::span<const Stream> streams, const Task& task, std::span<Outcome> outcomes);

 private:
  bool repays_gpu(std::span<const Stream> streams, const Task& task) const;

  ThreadPool pool_;
  Gpus gpus_;
  Budget host_budget_;
};

}  // namespace eigenwatch
