// How well the CPU's threads share a fleet whose last stream is 1,000 times the size of the others.
// Benchmarks are named TASK/SMALL_STREAMS, and report two shares:
//
//   busy    the process's CPU time over threads * wall time, in which spinning counts as work
//   useful  one thread's wall time over threads * wall time, in which it does not
//
// The same rows as equal streams (TASK/even) show what the machine itself allows.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "core/parallel.hpp"
#include "eigenwatch/engine.hpp"
#include "workload.hpp"

namespace eigenwatch::benchmarks {
namespace {

constexpr Shape small{1000, 4096, 16};
constexpr Shape huge{1, 1000 * small.rows, small.channels};

std::vector<Stream> streams_of(const Values& values, const Shape& shape) {
  return streams_in(values.data(), shape, Memory::host);
}

/// `small_streams` and the huge one; or, for none, all the rows cut evenly.
std::vector<Stream> fleet_of(Index small_streams) {
  static const Values small_values = mixture_fleet(small), huge_values = mixture_fleet(huge);
  std::vector<Stream> fleet = streams_of(small_values, small);
  if (small_streams > 0) fleet.erase(fleet.begin() + small_streams, fleet.end());
  std::ranges::copy(streams_of(huge_values, small_streams > 0 ? huge : small),
                    std::back_inserter(fleet));
  return fleet;
}

struct Times {
  double wall;
  double cpu;
};

/// Leaves out freeing the results.
template <class Call>
Times time_of(Call call) {
  const auto wall = std::chrono::steady_clock::now();
  const std::clock_t cpu = std::clock();
  const auto results = call();
  for (const auto& result : results) benchmark::DoNotOptimize(&result.value());
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - wall).count(),
          static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// One thread and all take turns, so that a machine's drifting speed touches both alike.
void run(benchmark::State& state, const std::string& task, Index small_streams) {
  const std::vector<Stream> fleet = fleet_of(small_streams);
  const Engine one({.device = "cpu", .threads = 1}), all({.device = "cpu"});
  const Results<Model> models = all.fit(fleet);
  const auto time_on = [&](const Engine& engine) {
    if (task == "pca") return time_of([&] { return engine.pca(fleet); });
    if (task == "fit") return time_of([&] { return engine.fit(fleet); });
    if (task == "score") return time_of([&] { return engine.score(models, fleet); });
    return time_of([&] { return engine.fastica(fleet); });
  };
  std::vector<double> busy, useful;
  for ([[maybe_unused]] auto iteration : state) {
    const Times alone = time_on(one), shared = time_on(all);
    state.SetIterationTime(shared.wall);
    busy.push_back(shared.cpu / (available_threads() * shared.wall));
    useful.push_back(alone.wall / (available_threads() * shared.wall));
  }
  state.counters["busy"] = median(busy);
  state.counters["useful"] = median(useful);
}

}  // namespace
}  // namespace eigenwatch::benchmarks

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const std::string task : {"pca", "fit", "score", "fastica"}) {
    for (const int small_streams : {100, 1000, 0}) {
      std::string name = task;
      name.append("/").append(small_streams > 0 ? std::to_string(small_streams) : "even");
      benchmark::RegisterBenchmark(name.c_str(), eigenwatch::benchmarks::run, task, small_streams)
          ->UseManualTime()
          ->Iterations(task == "fastica" ? 5 : 15)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
