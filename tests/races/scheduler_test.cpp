// Many calls at once over the CPU and three fake GPUs of two lanes each, with and without faults.
#include <future>
#include <latch>

#include "engine/run_fleet.hpp"
#include "monitor/fit.hpp"
#include "support/scheduling.hpp"

namespace eigenwatch::test {
namespace {

constexpr Index lane_bytes = 8000;

EngineOptions small(const std::string& device) { return {device, 0, 2 * lane_bytes}; }

Stream skewed(Index rows) {
  const Table noise = normal(rows, 2, rows);
  return Table(rows, 2,
               [&](Index r, Index c) {
                 return std::pow(noise(r, 0), 3) + c * std::pow(noise(r, 1), 3);
               })
      .stream();
}

/// Streams for every lane, for some, and for a part of one.
std::vector<Stream> ragged() {
  std::vector<Stream> fleet;
  for (const Index rows : {60, 9000, 90, 1200, 200, 70, 3100, 120, 300, 80, 110, 250}) {
    fleet.push_back(watched(skewed(rows), [](RowRange) {}));
  }
  return fleet;
}

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> threads(count);
  for (int t = 0; t < count; ++t) threads[t] = std::async(std::launch::async, work, t);
  for (auto& thread : threads) thread.get();
}

template <class T, class Work>
Results<T> run_as_if_huge(Scheduler& scheduler, Streams fleet, Work work, Index copies = 0) {
  return run_fleet<T>(
      scheduler, fleet, {1e15, copies}, [&](Index position) { return fleet[position]; }, work);
}

Results<Index> size_of_each_batch(Backend& /*backend*/, Streams batch, Positions /*positions*/) {
  return Results<Index>(batch.size(), std::ssize(batch));
}

TEST(Races, CallsThatEachWantEveryLaneAllFinish) {
  const std::vector<Stream> fleet = ragged();
  for (const Method method : {Method::pca, Method::ica}) {
    const Engine cpu(small("cpu")), gpus(small("cuda"));
    const Results<Model> right = cpu.fit(fleet, {.method = method});
    const Results<Scores> right_scores = cpu.score(right, fleet);
    on_threads(5, [&](int thread) {
      const Engine& engine = thread < 2 ? cpu : gpus;
      const Results<Model> models = engine.fit(fleet, {.method = method});
      EXPECT_GT(engine.usage().seconds().read, 0);
      const Results<Scores> scores = engine.score(right, fleet);
      EXPECT_EQ(models[1].device, thread < 2 ? "cpu" : "cuda:0+cuda:1+cuda:2");
      for (std::size_t s = 0; s < fleet.size(); ++s) {
        EXPECT_TRUE(same_model(models[s], right[s].value()));
        EXPECT_TRUE(same_scores(scores[s], right_scores[s].value()));
      }
    });
  }
}

TEST(Races, DevicesFailOneByOneUnderSeveralCalls) {
  const std::vector<Stream> fleet = ragged();
  const auto fit_batch = [](Backend& backend, Streams batch, Positions) {
    return fit_models(backend, batch, {});
  };
  Scheduler cpu(small("cpu"));
  const Results<Model> right = run_as_if_huge<Model>(cpu, fleet, fit_batch);
  // A source's DeviceError passes through the backend, and so looks like the device's own.
  std::atomic<int> reads = 0;
  std::vector<Stream> faulty;
  for (const Stream& stream : fleet) {
    faulty.push_back(watched(stream, [&](RowRange) {
      const int read = reads.fetch_add(1, std::memory_order_relaxed);
      if (read == 20) throw DeviceError(Status::out_of_memory, "full");
      if (read == 40 || read == 150) throw DeviceError(Status::device_error, "lost");
    }));
  }
  Scheduler scheduler(small("auto"));
  std::atomic<int> moved = 0;
  on_threads(3, [&](int) {
    const Results<Model> models = run_as_if_huge<Model>(scheduler, faulty, fit_batch);
    for (std::size_t s = 0; s < fleet.size(); ++s) {
      EXPECT_TRUE(same_model(models[s], right[s].value()));
      moved += testing::Value(models[s].notes, testing::Contains(testing::HasSubstr("lost")));
    }
  });
  EXPECT_GT(moved, 0);
}

TEST(Races, ABadSourceFailsAloneWhetherSplitOrBatched) {
  std::vector<Stream> fleet = ragged();
  for (const int bad : {1, 2}) {
    fleet[bad] = watched(fleet[bad], [rows = fleet[bad].rows()](RowRange range) {
      if (range.end() == rows) throw std::runtime_error("the file shrank");
    });
  }
  const Results<Model> models = Engine(small("cuda")).fit(fleet);
  for (std::size_t s = 0; s < fleet.size(); ++s) {
    EXPECT_EQ(models[s].message(), s == 1 || s == 2 ? "the file shrank" : "");
  }
}

TEST(Batches, RunOnEveryLaneAtOnceWithTheLargestFirst) {
  std::vector<Stream> fleet;
  for (Index rows = 300; rows < 400; rows += 10) fleet.push_back(skewed(rows));
  Scheduler scheduler(small("cuda"));
  std::atomic<int> started = 0;
  std::latch all_lanes(6);
  const Results<int> turns = run_as_if_huge<int>(scheduler, fleet, [&](auto&, Streams, Positions) {
    const int turn = started++;
    if (turn < 6) all_lanes.arrive_and_wait();
    return Results<int>{turn};
  });
  for (int s = 0; s < 10; ++s) EXPECT_EQ(turns[s].value() < 6, s >= 4);
}

TEST(Batches, LeaveRoomForAWhitenedCopy) {
  const std::vector<Stream> fleet(12, skewed(90));
  Scheduler scheduler(small("cuda"));
  EXPECT_EQ(run_as_if_huge<Index>(scheduler, fleet, size_of_each_batch, 0)[0].value(), 4);
  EXPECT_EQ(run_as_if_huge<Index>(scheduler, fleet, size_of_each_batch, 1)[0].value(), 2);
}

TEST(Batches, ShrinkUntilTheyFitAndStaySmall) {
  const std::vector<Stream> fleet(64, skewed(10));
  Scheduler scheduler({.device = "cuda:1"});
  std::atomic<int> refusals = 0;
  const Results<Index> sizes =
      run_as_if_huge<Index>(scheduler, fleet, [&](Backend& backend, Streams batch, Positions at) {
        if (batch.size() <= 4) return size_of_each_batch(backend, batch, at);
        ++refusals;
        throw DeviceError(Status::out_of_memory, "full");
      });
  for (const Result<Index>& size : sizes) EXPECT_EQ(size.value(), 4);
  EXPECT_EQ(refusals, 4);  // At 64, 32, 16 and 8 streams, once each.
}

TEST(Batches, GoToTheGpusOnceEarlierCallsWouldHaveRepaidTheirStart) {
  Stream stream = skewed(10);
  Scheduler scheduler({});
  const auto device_for = [&](double passes) {
    return run_fleet<Index>(
               scheduler, {&stream, 1}, {passes}, [&](Index) { return stream; },
               size_of_each_batch)[0]
        .device;
  };
  constexpr double a_tenth_of_start_up = 2e7;
  EXPECT_EQ(device_for(a_tenth_of_start_up), "cpu");
  for (int call = 0; call < 20; ++call) device_for(a_tenth_of_start_up);
  EXPECT_EQ(device_for(a_tenth_of_start_up), "cuda:0");
  EXPECT_EQ(device_for(1), "cpu");
}

/// The lanes of a split stream write to one variable. The test `races.planted` expects the report.
TEST(Races, DISABLED_PlantedRace) {
  std::atomic<int> arrived = 0;
  Index last_row = -1;
  const Stream stream = watched(skewed(1000), [&](RowRange range) {
    // Relaxed, so that the lanes meet without becoming ordered.
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    last_row = range.first;
  });
  Engine(small("cuda")).pca(stream);
  EXPECT_GE(last_row, 0);
}

}  // namespace
}  // namespace eigenwatch::test
