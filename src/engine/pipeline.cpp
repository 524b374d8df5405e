#include "eigenwatch/pipeline.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/cancellation.hpp"

namespace eigenwatch {

class PipelineInput::State {
 public:
  State(Call call, const PipelineLimits& limits) : call_(std::move(call)), limits_(limits) {
    if (limits.streams < 1 || limits.bytes < 1 || limits.calls < 1) {
      throw std::invalid_argument("each of a pipeline's limits must be at least 1");
    }
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { cancel(); }

  void start() {
    for (int c = 0; c < limits_.calls; ++c) callers_.emplace_back([this] { serve(); });
  }

  bool submit(Index id, Stream stream, Wait wait) {
    std::unique_lock lock(mutex_);
    const auto decided = [&] { return closed_ || has_room(stream.bytes()); };
    if (wait == Wait::yes) room_.wait(lock, decided);
    if (closed_ || !decided()) return false;
    ++progress_.submitted;
    progress_.rows_submitted += stream.rows();
    bytes_in_flight_ += stream.bytes();
    waiting_.push_back({id, std::move(stream)});
    work_.notify_one();
    return true;
  }

  std::optional<Output> take(Wait wait) {
    std::unique_lock lock(mutex_);
    if (wait == Wait::yes) results_.wait(lock, [&] { return !done_.empty() || drained(); });
    if (done_.empty()) return {};
    Done done = std::move(done_.front());
    done_.pop_front();
    ++progress_.taken;
    bytes_in_flight_ -= done.bytes;
    room_.notify_all();
    if (const auto* thrown = std::any_cast<std::exception_ptr>(&done.output.result)) {
      std::rethrow_exception(*thrown);
    }
    return std::move(done.output);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    for (auto* waiters : {&room_, &work_, &results_}) waiters->notify_all();
  }

  void cancel() {
    cancelled_ = true;
    close();
  }

  Progress progress() const {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

 private:
  struct Waiting {
    Index id;
    Stream stream;
  };
  struct Done {
    Output output;
    Index bytes;
  };

  bool has_room(Index bytes) const {
    const Index in_flight = progress_.submitted - progress_.taken;
    return in_flight == 0 ||
           (in_flight < limits_.streams && bytes <= limits_.bytes - bytes_in_flight_);
  }

  bool drained() const { return closed_ && progress_.finished == progress_.submitted; }

  void serve() {
    const CancellationScope scope(&cancelled_);
    while (std::optional<Batch> batch = next_batch()) {
      std::vector<std::any> results = run(*batch);
      finish(std::move(*batch), results);
    }
  }

  /// Never waits for a batch to fill: streams gather by themselves while every call is busy.
  std::optional<Batch> next_batch() {
    std::unique_lock lock(mutex_);
    work_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return {};
    Batch batch;
    Index room = limits_.bytes / limits_.calls;
    do {
      room -= waiting_.front().stream.bytes();
      batch.ids.push_back(waiting_.front().id);
      batch.streams.push_back(std::move(waiting_.front().stream));
      waiting_.pop_front();
    } while (!waiting_.empty() && waiting_.front().stream.bytes() <= room &&
             std::ssize(batch.ids) < limits_.streams / limits_.calls);
    return batch;
  }

  std::vector<std::any> run(const Batch& batch) const {
    std::vector<std::any> results;
    try {
      throw_if_cancelled();
      results = call_(batch);
      if (results.size() != batch.ids.size()) {
        throw std::invalid_argument("a pipeline's call must return one result per stream");
      }
    } catch (const Error& error) {
      results.assign(batch.ids.size(), error);
    } catch (...) {
      results.assign(batch.ids.size(), std::current_exception());
    }
    return results;
  }

  /// The streams are let go first, so that their rows are free once their results are out.
  void finish(Batch batch, std::span<std::any> results) {
    std::vector<Done> done;
    Index rows = 0;
    for (std::size_t s = 0; s < results.size(); ++s) {
      done.push_back({{batch.ids[s], std::move(results[s])}, batch.streams[s].bytes()});
      rows += batch.streams[s].rows();
    }
    batch.streams.clear();
    const std::lock_guard lock(mutex_);
    std::ranges::move(done, std::back_inserter(done_));
    progress_.finished += std::ssize(results);
    progress_.rows_finished += rows;
    results_.notify_all();
  }

  const Call call_;
  const PipelineLimits limits_;
  std::atomic<bool> cancelled_ = false;

  mutable std::mutex mutex_;
  std::condition_variable room_, work_, results_;
  std::deque<Waiting> waiting_;
  std::deque<Done> done_;
  Progress progress_;
  Index bytes_in_flight_ = 0;
  bool closed_ = false;

  std::vector<std::jthread> callers_;  // Last, so that they end before all that they use.
};

PipelineInput::PipelineInput(Call call, const PipelineLimits& limits)
    : state_(std::make_unique<State>(std::move(call), limits)) {
  state_->start();
}

PipelineInput::~PipelineInput() = default;

bool PipelineInput::submit(Index id, Stream stream) {
  return state_->submit(id, std::move(stream), Wait::yes);
}

bool PipelineInput::try_submit(Index id, Stream stream) {
  return state_->submit(id, std::move(stream), Wait::no);
}

void PipelineInput::close() { state_->close(); }
void PipelineInput::cancel() { state_->cancel(); }
Progress PipelineInput::progress() const { return state_->progress(); }
std::optional<PipelineInput::Output> PipelineInput::take(Wait wait) { return state_->take(wait); }

}  // namespace eigenwatch
