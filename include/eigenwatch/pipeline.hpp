// Asynchronous calls: streams go in over time, and results come out as they finish.
#pragma once

#include <algorithm>
#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "eigenwatch/result.hpp"
#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// A stream is in flight from its submission until its result is taken.
struct PipelineLimits {
  Index streams = 4096;
  /// Of rows. A larger stream is accepted once nothing else is in flight.
  Index bytes = Index{1} << 30;
  /// How many batches are at work at once. Each holds at most its share of the other two limits.
  int calls = 4;
};

/// The streams that were waiting when a call became free, and the ids they were submitted under.
struct Batch {
  std::vector<Stream> streams;
  std::vector<Index> ids;

  /// `items[id]` for each stream, as in `engine.score(batch.pick(models), batch.streams)`.
  template <class Items>
  auto pick(const Items& items) const {
    std::vector<std::reference_wrapper<const std::remove_cvref_t<decltype(items.at(0))>>> picked;
    picked.reserve(ids.size());
    for (const Index id : ids) picked.emplace_back(items.at(id));
    return picked;
  }
};

/// Counts since the start. A stream that failed or was cancelled has finished too.
struct Progress {
  Index submitted = 0;
  Index finished = 0;
  Index taken = 0;
  Index rows_submitted = 0;
  Index rows_finished = 0;
};

/// The side of a Pipeline that takes streams in, whatever its results are.
class PipelineInput {
 public:
  /// Waits for room. Returns false, and takes nothing, once the pipeline is closed or cancelled.
  /// Borrowed rows must last until the stream's result is taken or the pipeline is destroyed.
  bool submit(Index id, Stream stream);
  /// Also returns false where submit() would wait.
  bool try_submit(Index id, Stream stream);

  /// Accepts no more streams, and lets those in flight finish.
  void close();
  /// Closes, and stops the work under way. Unfinished streams get Status::cancelled.
  void cancel();

  Progress progress() const;

 protected:
  using Call = std::function<std::vector<std::any>(const Batch&)>;
  struct Output {
    Index id = 0;
    std::any result;  ///< What the call gave, or an Error.
  };
  enum class Wait { no, yes };

  PipelineInput(Call call, const PipelineLimits& limits);
  /// Cancels, and waits for the calls to return. No other thread may be using the pipeline.
  ~PipelineInput();

  std::optional<Output> take(Wait wait);

 private:
  class State;
  std::unique_ptr<State> state_;
};

template <class T>
struct Finished {
  Index id = 0;
  Result<T> result;
};

/// Runs any Engine call in the background. Safe to use from several threads at once.
template <class T>
class Pipeline : public PipelineInput {
 public:
  /// `call(batch)` returns one Result<T> per stream, and runs on several threads at once. An Error
  /// from it fails the batch's streams. Any other exception is thrown by next() in their place.
  template <class EngineCall>
  explicit Pipeline(EngineCall call, const PipelineLimits& limits = {})
      : PipelineInput([call](const Batch& batch) { return erase(call(batch)); }, limits) {}

  /// Waits for a result. Empty once the pipeline is closed and every result has been taken.
  std::optional<Finished<T>> next() { return restore(take(Wait::yes)); }
  /// Empty where no result is ready.
  std::optional<Finished<T>> try_next() { return restore(take(Wait::no)); }

 private:
  static std::vector<std::any> erase(Results<T> results) {
    std::vector<std::any> erased(results.size());
    std::move(results.begin(), results.end(), erased.begin());
    return erased;
  }

  static std::optional<Finished<T>> restore(std::optional<Output> output) {
    if (!output) return {};
    if (const auto* error = std::any_cast<Error>(&output->result)) return {{output->id, *error}};
    return {{output->id, std::any_cast<Result<T>>(std::move(output->result))}};
  }
};

}  // namespace eigenwatch
