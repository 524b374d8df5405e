// Asynchronous submission: results, back-pressure, progress and cancellation.
#include "eigenwatch/pipeline.hpp"

#include <future>
#include <latch>
#include <thread>

#include "support/scheduling.hpp"

namespace eigenwatch::test {
namespace {

/// Of one channel, and without memory of its own.
Stream ones(Index rows) {
  static const double one = 1;
  return View{&one, Precision::float64, rows, 1, 0};
}

/// Stands in for an engine call: each stream's result is the size of its batch.
Results<Index> batch_sizes(const Batch& batch) {
  return Results<Index>(batch.ids.size(), std::ssize(batch.ids));
}

template <class Condition>
void wait_until(Condition condition) {
  while (!condition()) std::this_thread::yield();
}

/// A call that holds the batch with id 0 until it is released.
struct HeldCall {
  std::latch entered{1}, released{1};

  Results<Index> operator()(const Batch& batch) {
    if (batch.ids.front() == 0) {
      entered.count_down();
      released.wait();
    }
    return batch_sizes(batch);
  }
};

TEST(Pipelines, GiveResultsAsTheyFinish) {
  HeldCall call;
  Pipeline<Index> pipeline(std::ref(call));
  pipeline.submit(0, ones(100));
  call.entered.wait();
  pipeline.submit(1, ones(20));
  EXPECT_EQ(pipeline.next()->id, 1);
  EXPECT_FALSE(pipeline.try_next());
  EXPECT_THAT(pipeline.progress(), testing::FieldsAre(2, 1, 1, 120, 20));
  pipeline.close();
  EXPECT_FALSE(pipeline.submit(2, ones(1)));
  call.released.count_down();
  EXPECT_EQ(pipeline.next()->id, 0);
  EXPECT_FALSE(pipeline.next());
}

TEST(Pipelines, BatchTheStreamsThatWait) {
  HeldCall call;
  Pipeline<Index> pipeline(std::ref(call), {.calls = 1});
  pipeline.submit(0, ones(1));
  call.entered.wait();
  for (Index id = 1; id <= 50; ++id) pipeline.submit(id, ones(1));
  call.released.count_down();
  EXPECT_EQ(pipeline.next()->result.value(), 1);
  EXPECT_EQ(pipeline.next()->result.value(), 50);
}

TEST(Pipelines, CountResultsThatAreNotTakenAgainstTheirLimits) {
  for (const PipelineLimits limits : {PipelineLimits{.streams = 2}, PipelineLimits{.bytes = 200}}) {
    Pipeline<Index> pipeline(batch_sizes, limits);
    EXPECT_TRUE(pipeline.try_submit(0, ones(10)));
    EXPECT_TRUE(pipeline.try_submit(1, ones(10)));
    wait_until([&] { return pipeline.progress().finished == 2; });
    EXPECT_FALSE(pipeline.try_submit(2, ones(10)));
    auto waiting = std::async(std::launch::async, [&] { return pipeline.submit(2, ones(10)); });
    pipeline.next();
    EXPECT_TRUE(waiting.get());
  }
}

TEST(Pipelines, TakeAStreamBeyondTheirLimitAlone) {
  Pipeline<Index> pipeline(batch_sizes, {.bytes = 100});
  EXPECT_TRUE(pipeline.try_submit(0, ones(1000)));
  EXPECT_FALSE(pipeline.try_submit(1, ones(1)));
  EXPECT_TRUE(pipeline.next()->result.ok());
}

TEST(Pipelines, CancelWhatWaitsAndKeepWhatFinishes) {
  HeldCall call;
  Pipeline<Index> pipeline(std::ref(call), {.streams = 2, .calls = 1});
  pipeline.submit(0, ones(1));
  call.entered.wait();
  pipeline.submit(1, ones(1));
  auto waiting = std::async(std::launch::async, [&] { return pipeline.submit(2, ones(1)); });
  pipeline.cancel();
  EXPECT_FALSE(waiting.get());
  call.released.count_down();
  EXPECT_EQ(pipeline.next()->result.status(), Status::ok);
  EXPECT_EQ(pipeline.next()->result.status(), Status::cancelled);
  EXPECT_FALSE(pipeline.next());
}

TEST(Pipelines, ThrowMisuseToTheCaller) {
  EXPECT_THROW(Pipeline<Index>(batch_sizes, {.calls = 0}), std::invalid_argument);
  Pipeline<Index> no_results([](const Batch&) { return Results<Index>(); });
  no_results.submit(0, ones(1));
  no_results.close();
  EXPECT_THROW(no_results.next(), std::invalid_argument);
  EXPECT_FALSE(no_results.next());
}

EIGENWATCH_ON_EACH_DEVICE(Asynchrony);

TEST_P(Asynchrony, SeveralThreadsSubmitAndTakeThroughTwoStages) {
  constexpr Index count = 24;
  std::vector<Stream> fleet;
  for (Index id = 0; id < count; ++id) fleet.push_back(sensors(60 + 9 * id, 3, id).stream());
  fleet[5] = fleet[5].slice({0, 3});
  const Results<Model> right = engine().fit(fleet);

  std::vector<Model> models(count);
  Pipeline<Model> fits([&](const Batch& batch) { return engine().fit(batch.streams); },
                       {.streams = 8, .calls = 2});
  Pipeline<Scores> scores(
      [&](const Batch& batch) { return engine().score(batch.pick(models), batch.streams); });
  const auto feed = [&](Index first) {
    for (Index id = first; id < count; id += 2) EXPECT_TRUE(fits.submit(id, fleet[id]));
  };
  const auto pass_on = [&] {
    while (auto done = fits.next()) {
      EXPECT_EQ(done->result.status(), right[done->id].status());
      if (!done->result.ok()) continue;
      EXPECT_TRUE(same_model(done->result, right[done->id].value()));
      models[done->id] = done->result.value();
      scores.submit(done->id, fleet[done->id]);
    }
  };
  {
    const std::jthread takers[] = {std::jthread(pass_on), std::jthread(pass_on)};
    std::jthread even(feed, 0), odd(feed, 1);
    even.join();
    odd.join();
    fits.close();
  }
  scores.close();
  while (auto done = scores.next()) {
    EXPECT_TRUE(same_scores(done->result, score(models[done->id], fleet[done->id])));
  }
  EXPECT_EQ(scores.progress().taken, count - 1);
}

// A stream that ran to its end would take days.
TEST_P(Asynchrony, CancellingOrDestroyingStopsAHugeStreamThatIsUnderWay) {
  const Stream endless = ones(Index{1} << 46);
  for (const Stream& stream : {endless, watched(endless, [](RowRange) {})}) {
    for (const bool destroy : {false, true}) {
      const Engine engine({.device = GetParam(), .memory = 1 << 20});
      {
        Pipeline<Pca> pipeline([&](const Batch& batch) { return engine.pca(batch.streams); });
        pipeline.submit(7, stream);
        wait_until([&] { return engine.usage().seconds().total() > 0.005; });
        if (!destroy) {
          pipeline.cancel();
          EXPECT_EQ(pipeline.next()->result.status(), Status::cancelled);
        }
      }
      EXPECT_TRUE(engine.pca(sensors(50, 2, 1).stream())[0].ok());
    }
  }
}

TEST_P(Asynchrony, CancellingStopsAnIterationThatWouldNotEnd) {
  const Engine engine({.device = GetParam()});
  const IcaOptions forever{.tolerance = 1e-300, .max_iterations = Index{1} << 50};
  Pipeline<Ica> pipeline(
      [&](const Batch& batch) { return engine.fastica(batch.streams, forever); });
  // Among this many sources, rounding always moves one.
  Table spiky = normal(1200, 24, 1);
  for (double& value : spiky.values) value *= value * value;
  pipeline.submit(0, spiky.stream());
  wait_until(
      [&] { return engine.usage().seconds().total() > 0.05 || pipeline.progress().finished; });
  pipeline.cancel();
  EXPECT_EQ(pipeline.next()->result.status(), Status::cancelled);
}

}  // namespace
}  // namespace eigenwatch::test
