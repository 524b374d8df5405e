// The scheduler over two devices: split streams, copies, and a fault at any point.
#include <cuda_runtime_api.h>

#include "emulator/control.hpp"
#include "engine/run_fleet.hpp"
#include "monitor/fit.hpp"
#include "support/reference_ica.hpp"
#include "support/scheduling.hpp"

namespace eigenwatch::test {
namespace {

using emulator::Failure;
using emulator::ScopedMachine;
using testing::Contains;
using testing::HasSubstr;

/// The budget under which each of a device's three lanes keeps this many bytes of rows.
constexpr Index budget_for(Index resident_bytes) { return 6 * resident_bytes; }

Stream mixture(Index rows, Index channels) {
  return reference::mixed(reference::sources(rows, channels, 0, rows), 2).stream();
}

/// The device that next reads these rows is lost.
Stream fatal_once(const Stream& stream) {
  return watched(stream, [struck = std::make_shared<std::atomic<bool>>()](RowRange) {
    if (!struck->exchange(true)) emulator::fail_call(1, Failure::device_lost);
  });
}

class TwoDevices : public testing::Test {
 protected:
  /// Fits and scores the fleet with a failure at each CUDA call in turn.
  void fail_each_call(const std::vector<Stream>& fleet, const FitOptions& options) {
    const Results<Model> right = cpu.fit(fleet, options);
    const Results<Scores> right_scores = cpu.score(right, fleet);
    const std::int64_t resources = emulator::live_resources();
    int moved = 0;
    for (const Failure failure : {Failure::once, Failure::device_lost}) {
      bool reached = true;
      for (std::int64_t call = 1; reached && !HasFailure(); ++call) {
        SCOPED_TRACE(testing::Message() << "call " << call << ", failure " << int(failure));
        {
          const ScopedMachine fresh({.devices = 2});
          const Engine engine({.device = "cuda", .memory = budget_for(2000)});
          const std::int64_t before = emulator::calls_made();
          emulator::fail_call(call, failure);
          const Results<Model> models = engine.fit(fleet, options);
          const Results<Scores> scores = engine.score(right, fleet);
          reached = emulator::calls_made() - before >= call;
          for (std::size_t s = 0; s < fleet.size(); ++s) {
            EXPECT_TRUE(same_model(models[s], right[s].value()));
            EXPECT_TRUE(same_scores(scores[s], right_scores[s].value()));
            moved += testing::Value(models[s].notes, Contains(HasSubstr(" failed: ")));
          }
        }
        EXPECT_EQ(emulator::live_resources(), resources);
      }
    }
    EXPECT_GT(moved, 100);
  }

  const ScopedMachine machine{{.devices = 2}};
  const Engine cpu{{.device = "cpu"}};
};

TEST_F(TwoDevices, BatchesSurviveAFailureOfAnyCall) {
  fail_each_call({mixture(25, 2), mixture(24, 2), mixture(30, 3)}, {});
}

TEST_F(TwoDevices, ASplitStreamSurvivesAFailureOfAnyCall) { fail_each_call({mixture(130, 2)}, {}); }

TEST_F(TwoDevices, FastIcaSurvivesAFailureOfAnyCall) {
  fail_each_call({mixture(70, 2), mixture(30, 2)}, {.method = Method::ica, .max_iterations = 2});
}

TEST_F(TwoDevices, EveryCallOnASplitStreamAgreesWithTheCpu) {
  Table table = reference::mixed(reference::sources(9001, 3, 0, 1), 2);
  for (Index row = 1400; row < 3100; ++row) table(row, 1) = NAN;  // The whole of one shard.
  const Stream stream = table.stream();
  const Stream later = mixture(5003, 3);
  const Engine engine({.device = "cuda", .memory = budget_for(20'000)});
  for (const Method method : {Method::pca, Method::ica}) {
    const Result<Model> model = engine.fit(stream, {.method = method})[0];
    const Model right = cpu.fit(stream, {.method = method})[0].value();
    EXPECT_EQ(model.device, "cuda:0+cuda:1");
    EXPECT_TRUE(same_model(model, right));
    EXPECT_EQ(model.value(), engine.fit(stream, {.method = method})[0].value());
    EXPECT_TRUE(same_scores(engine.score(right, later)[0], cpu.score(right, later)[0].value()));
    EXPECT_TRUE(near(to_vector(engine.transform(right, later)[0].value().values),
                     to_vector(cpu.transform(right, later)[0].value().values), 1e-9));
    const UpdateOptions accept{.accept_alarms = true};
    EXPECT_TRUE(same_model(engine.update({right}, later, accept)[0].value().model,
                           cpu.update({right}, later, accept)[0].value().model));
  }
}

TEST_F(TwoDevices, RowsThatFitAreUploadedOnceForAllStages) {
  const Stream stream = mixture(60'000, 2);
  // The last two fit only when split; FastICA's whitened copy takes as much room again.
  for (const auto& [method, resident] : {std::pair{Method::ica, 4 * stream.bytes()},
                                         {Method::pca, stream.bytes() / 5},
                                         {Method::ica, stream.bytes() / 2}}) {
    const Engine engine({.device = "cuda", .memory = budget_for(resident)});
    const std::int64_t before = emulator::bytes_uploaded();
    EXPECT_TRUE(engine.fit(stream, {.method = method})[0].ok());
    const std::int64_t uploaded = emulator::bytes_uploaded() - before;
    EXPECT_GT(uploaded, stream.bytes());
    EXPECT_LT(uploaded, stream.bytes() * 1.3);  // Samples and models come on top.

    Index reported = 0, rows = 0;
    for (const DeviceUsage& device : engine.usage().devices) {
      reported += device.bytes_to_device;
      rows += device.rows;
    }
    EXPECT_EQ(reported, uploaded);
    EXPECT_EQ(rows, stream.rows());
  }
}

TEST_F(TwoDevices, ABatchShrinksWhereMemoryRunsOut) {
  const ScopedMachine small({.memory = 64 << 20});
  const Engine engine({.device = "cuda:0"});
  const std::vector<Stream> fleet(12, mixture(40, 2));  // The eigensolver wants 1 MB for each.
  void* hog = nullptr;
  ASSERT_EQ(cudaMalloc(&hog, 61 << 20), cudaSuccess);
  for (const Result<Pca>& pca : engine.pca(fleet)) {
    ASSERT_TRUE(pca.ok()) << pca.message();
    EXPECT_TRUE(near(pca.value().eigenvalues, cpu.pca(fleet[0])[0].value().eigenvalues, 1e-12));
  }
  EXPECT_EQ(cudaFree(hog), cudaSuccess);
}

TEST_F(TwoDevices, AutoEndsOnTheCpuAndSaysWhy) {
  Stream stream = mixture(50, 2);
  const Model right = cpu.fit(stream)[0].value();
  Scheduler scheduler({});
  const auto fit_as_if_huge = [&] {
    return run_fleet<Model>(
        scheduler, {&stream, 1}, {.passes = 1e15}, [&](Index) { return stream; },
        [](Backend& backend, Streams batch, Positions) {
          return fit_models(backend, batch, {});
        })[0];
  };
  EXPECT_EQ(fit_as_if_huge().device, "cuda:0");
  for (const auto& [device, note] : {std::pair{"cuda:1", "ran on cuda:1: cuda:0 failed: CUDA"},
                                     {"cpu", "ran on the CPU: cuda:1 failed: CUDA"}}) {
    stream = fatal_once(stream);
    const Result<Model> model = fit_as_if_huge();
    EXPECT_TRUE(same_model(model, right));
    EXPECT_EQ(model.device, device);
    EXPECT_THAT(model.notes, Contains(HasSubstr(note)));
  }
  const std::int64_t calls = emulator::calls_made();
  EXPECT_THAT(fit_as_if_huge().notes, Contains(HasSubstr("ran on the CPU")));
  EXPECT_EQ(emulator::calls_made(), calls);
}

TEST_F(TwoDevices, DevicesAskedForByNameFailRatherThanGiveWayToOthers) {
  const Stream stream = mixture(50, 2);
  for (const auto& [name, spares] : {std::pair{"cuda:0", 0}, {"cuda:1", 0}, {"cuda", 1}}) {
    const ScopedMachine fresh({.devices = 2});
    const Engine engine({.device = name});
    for (int lost = 0; lost <= spares; ++lost) {
      EXPECT_EQ(engine.fit(fatal_once(stream))[0].status(),
                lost < spares ? Status::ok : Status::device_error);
    }
    EXPECT_EQ(engine.fit(stream)[0].status(), Status::device_error);
  }
}

}  // namespace
}  // namespace eigenwatch::test
