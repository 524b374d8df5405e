// Times whole-fleet calls, results included. Benchmarks are named TASK/PLACE/SHAPE, where the place
// is cpu, cuda (from host memory) or cuda-resident. Each reports an `answer` for peers to match.
//
//   eigenwatch_benchmarks [--benchmark_filter=...] [--save=TASK:FILE] [SHAPE...]
#include <benchmark/benchmark.h>

#include <fstream>
#include <iostream>

#include "eigenwatch/eigenwatch.hpp"
#include "workload.hpp"

namespace eigenwatch::benchmarks {
namespace {

/// Holds one fleet at a time, since each is large and slow to make.
const Values& fleet_values(const std::string& task, const std::string& shape) {
  static std::pair<bool, std::string> held;
  static Values values;
  if (const std::pair wanted(task == "fastica", shape); held != wanted) {
    values = {};
    values = (wanted.first ? mixture_fleet : sensor_fleet)(Shape::parse(shape));
    held = wanted;
  }
  return values;
}

/// Times `call`, apart from freeing its results, and averages `answer` over them.
template <class Call, class Answer>
void time_calls(benchmark::State& state, Call call, Answer answer) {
  auto results = call();  // Warms threads, lanes and scratch memory.
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    results.clear();
    state.ResumeTiming();
    results = call();
  }
  double sum = 0;
  for (const auto& result : results) sum += answer(result.value());
  state.counters["answer"] = sum / static_cast<double>(results.size());
}

void run(benchmark::State& state, const std::string& task, const std::string& place,
         const std::string& shape) {
  const Engine engine({.device = place == "cpu" ? "cpu" : "cuda:0"});
  const Values& values = fleet_values(task, shape);
  const std::shared_ptr<void> resident =
      place == "cuda-resident" ? copy_to_device(values) : nullptr;
  const std::vector<Stream> fleet =
      resident ? streams_in(resident.get(), Shape::parse(shape), Memory::device)
               : streams_in(values.data(), Shape::parse(shape), Memory::host);
  if (task == "pca") {
    time_calls(
        state, [&] { return engine.pca(fleet); },
        [](const Pca& pca) { return pca.eigenvalues[0]; });
  } else if (task == "fastica") {
    time_calls(
        state, [&] { return engine.fastica(fleet); },
        [](const Ica& ica) {
          double magnitudes = 0;
          for (const double weight : ica.mixing) magnitudes += std::abs(weight);
          return magnitudes;
        });
  } else if (task == "fit") {
    time_calls(
        state, [&] { return engine.fit(fleet); }, [](const Model& model) { return model.limit; });
  } else {
    const Results<Model> models = engine.fit(fleet);
    time_calls(
        state, [&] { return engine.score(models, fleet); },
        [](const Scores& scores) { return scores.score[0]; });
  }
  state.SetBytesProcessed(state.iterations() * Shape::parse(shape).bytes());
}

void register_benchmarks(const std::vector<std::string>& tasks,
                         const std::vector<std::string>& shapes) {
  for (const std::string& shape : shapes) {
    for (const std::string place : {"cpu", "cuda", "cuda-resident"}) {
      for (const std::string& task : tasks) {
        const auto guarded = [=](benchmark::State& state) {
          try {
            run(state, task, place, shape);
          } catch (const std::exception& error) {
            state.SkipWithError(error.what());
          }
        };
        std::string name = task;
        name.append("/").append(place).append("/").append(shape);
        benchmark::RegisterBenchmark(name.c_str(), guarded)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
}

}  // namespace
}  // namespace eigenwatch::benchmarks

int main(int argc, char** argv) try {
  using namespace eigenwatch::benchmarks;
  benchmark::Initialize(&argc, argv);
  std::vector<std::string> shapes;
  std::string save_to;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with("--save=")) {
      save_to = argument.substr(argument.find('=') + 1);
    } else {
      shapes.push_back(argument);
    }
  }
  if (!save_to.empty()) {  // The raw values on which a task runs, for the peers.
    const std::size_t colon = save_to.find(':');
    const auto& values = fleet_values(save_to.substr(0, colon), shapes.at(0));
    std::ofstream file(save_to.substr(colon + 1), std::ios::binary);
    file.write(static_cast<const char*>(values.data()), Shape::parse(shapes[0]).bytes());
    return file.flush() ? 0 : 1;
  }
  const auto given_or = [&](const std::vector<std::string>& defaults) {
    return shapes.empty() ? defaults : shapes;
  };
  register_benchmarks({"pca", "score", "fit"},
                      given_or({"2000x4096x16:float32", "256x16384x64:float32",
                                "1x4000000x32:float32", "1x500000x256:float32"}));
  register_benchmarks({"fastica"}, given_or({"200x8192x16:float32", "1x500000x32:float32"}));
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
