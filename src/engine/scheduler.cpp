#include "engine/scheduler.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "backend/cpu/cpu.hpp"
#include "backend/cuda/cuda.hpp"
#include "engine/batches.hpp"

namespace eigenwatch {
namespace {

/// Call it in a catch block.
Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::out_of_memory, "there is not enough memory"};
  } catch (const std::exception& error) {
    return {Status::bad_input, error.what()};
  }
}

/// One call's streams on their way through the devices.
class Call {
 public:
  Call(std::span<const Stream> streams, const Task& task, std::span<Outcome> outcomes)
      : streams_(streams), task_(task), outcomes_(outcomes) {}

  /// Each stream is a batch of its own, so that it stays in cache from pass to pass.
  void run_on_cpu(Budget& budget) {
    parallel_for(std::ssize(streams_), [&](Index position) {
      Outcome& outcome = outcomes_[position];
      if (!is_waiting(position)) return;
      outcome.device = "cpu";
      const auto batch = streams_.subspan(position, 1);
      try {
        if (batch[0].memory() == Memory::device) {
          throw Error(Status::device_error,
                      "the rows are in device memory, which the CPU cannot read");
        }
        task_.run(*cpu::open(batch, budget), batch, {&position, 1});
      } catch (const std::exception&) {
        outcome.error = current_error();
      }
    });
  }

  /// Under "auto", streams in host memory that no device finishes are left waiting.
  void run_on_gpus(Gpus& gpus, bool take_host_streams, int threads) {
    may_fall_back_ = gpus.automatic();
    BatchQueue queue;
    int lanes = fill(queue, gpus, take_host_streams);
    lanes = static_cast<int>(std::min<Index>(lanes, queue.size()));
    std::vector<std::future<void>> workers;
    for (const auto& entry : gpus.usable()) {
      for (int lane = 0; lane < std::min(lanes, entry.second->lanes()); ++lane) {
        workers.push_back(std::async(std::launch::async, [&] {
          ThreadPool(std::max(1, threads / lanes)).run([&] {
            for (auto batch = queue.take(entry.first); !batch.empty();
                 batch = queue.take(entry.first)) {
              run_batch(*entry.second, batch);
            }
          });
        }));
      }
    }
    for (auto& worker : workers) worker.get();
  }

 private:
  bool is_waiting(Index position) const {
    return !outcomes_[position].error && outcomes_[position].device.empty();
  }

  /// Returns how many lanes there are to take from the queue.
  int fill(BatchQueue& queue, Gpus& gpus, bool take_host_streams) {
    const auto& devices = gpus.usable();
    std::map<int, std::vector<Index>> by_home;
    for (Index position = 0; position < std::ssize(streams_); ++position) {
      if (!is_waiting(position)) continue;
      if (streams_[position].memory() == Memory::device) {
        try {
          by_home[home_of(streams_[position], gpus)].push_back(position);
        } catch (const Error& error) {
          outcomes_[position].error = error;
        }
      } else if (take_host_streams && devices.empty()) {
        if (!gpus.trouble().empty()) outcomes_[position].note = "ran on the CPU: " + gpus.trouble();
      } else if (take_host_streams) {
        by_home[BatchQueue::any_device].push_back(position);
      }
    }
    int lanes = 0;
    Index batch_bytes = std::numeric_limits<Index>::max();
    for (const auto& [ordinal, device] : devices) {
      queue.add(streams_, by_home[ordinal], ordinal, device->batch_bytes(), device->lanes());
      lanes += device->lanes();
      batch_bytes = std::min(batch_bytes, device->batch_bytes());
    }
    if (lanes > 0) {
      queue.add(streams_, by_home[BatchQueue::any_device], BatchQueue::any_device, batch_bytes,
                lanes);
    }
    return lanes;
  }

  static int home_of(const Stream& stream, Gpus& gpus) {
    const int ordinal = cuda::device_holding(stream.view()->data);
    if (gpus.usable().contains(ordinal)) return ordinal;
    throw Error(
        Status::device_error,
        gpus.trouble().empty()
            ? fmt::format("the rows are on cuda:{}, which this engine does not use", ordinal)
            : gpus.trouble());
  }

  /// Halving a batch that failed finds a bad source, and relieves a device that is short of memory.
  void run_batch(Device& device, std::span<const Index> positions) {
    std::optional<Error> error;
    bool device_at_fault = false;
    try {
      std::vector<Stream> batch;
      batch.reserve(positions.size());
      for (const Index position : positions) batch.push_back(streams_[position]);
      task_.run(*device.open(batch), batch, positions);
    } catch (const DeviceError& fault) {
      error = fault;
      device_at_fault = true;
    } catch (const std::exception&) {
      error = current_error();
    }
    if (error && positions.size() > 1 && error->status() != Status::device_error) {
      run_batch(device, positions.first(positions.size() / 2));
      run_batch(device, positions.subspan(positions.size() / 2));
      return;
    }
    for (const Index position : positions) {
      if (device_at_fault && may_fall_back_ && streams_[position].memory() == Memory::host) {
        outcomes_[position].note =
            fmt::format("ran on the CPU: {} failed: {}", device.id(), error->what());
      } else {
        outcomes_[position] = {error, device.id()};
      }
    }
  }

  std::span<const Stream> streams_;
  const Task& task_;
  std::span<Outcome> outcomes_;
  bool may_fall_back_ = false;
};

const EngineOptions& checked(const EngineOptions& options) {
  if (options.threads < 0) throw std::invalid_argument("the count of threads cannot be negative");
  if (options.memory < 0) throw std::invalid_argument("the memory budget cannot be negative");
  return options;
}

Index host_memory(const EngineOptions& options) {
  return options.memory > 0 ? options.memory : sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE);
}

}  // namespace

Scheduler::Scheduler(const EngineOptions& options)
    : pool_(checked(options).threads), gpus_(options), host_budget_(host_memory(options)) {}

// The rates are rough figures for one core and for PCIe; no GPU measurement backs the crossover.
bool Scheduler::repays_gpu(std::span<const Stream> streams, const Task& task) const {
  constexpr double products_per_core_second = 3e10;
  constexpr double copied_bytes_per_second = 1e10;
  const double start_up_seconds = gpus_.started() ? 0.01 : 1.0;
  double cpu_seconds = 0, copy_seconds = 0;
  for (const Stream& stream : streams) {
    const auto words = static_cast<double>(stream.bytes()) / sizeof(float);
    cpu_seconds += task.passes * words * static_cast<double>(stream.channels() + 16) /
                   (products_per_core_second * pool_.threads());
    copy_seconds += static_cast<double>(stream.bytes()) / copied_bytes_per_second;
  }
  return cpu_seconds > start_up_seconds + copy_seconds;
}

void Scheduler::run(std::span<const Stream> streams, const Task& task,
                    std::span<Outcome> outcomes) {
  Call call(streams, task, outcomes);
  if (!gpus_.forbidden()) {
    const bool take_host_streams = !gpus_.automatic() || repays_gpu(streams, task);
    if (take_host_streams || std::ranges::count(streams, Memory::device, &Stream::memory) > 0) {
      call.run_on_gpus(gpus_, take_host_streams, pool_.threads());
    }
  }
  pool_.run([&] { call.run_on_cpu(host_budget_); });
}

}  // namespace eigenwatch
