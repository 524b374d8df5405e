// FastICA's pass and its step, each against the CPU's.
#include <cmath>
#include <deque>

#include "backend/cpu/cpu.hpp"
#include "backend/cuda/cuda.hpp"
#include "cuda/fixture.hpp"
#include "methods/rotation.hpp"
#include "support/on_device.hpp"
#include "support/reference_ica.hpp"

namespace eigenwatch::test {
namespace {

constexpr double tf32_tolerance = 1e-4;
constexpr double tight_tolerance = 1e-12;

/// Streams that are near enough to white as they are, each with a job that starts from a draw.
class WhiteFleet {
 public:
  void add(const Table& table, Precision precision) {
    const Index size = table.columns;
    const Table identity(size, size, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
    whitenings_.push_back({std::vector(size, 0.0), identity.values, size, precision});
    jobs.push_back(
        {std::ssize(streams), &whitenings_.back(), starting_rotation(size, 1, {}).values});
    streams.push_back(table.stream(precision));
  }

  std::vector<ContrastSums> sums(Backend& backend, Contrast contrast, double tolerance) const {
    const auto batch = backend.whiten(jobs, {contrast, IcaForm::symmetric, tolerance, 1});
    std::vector<ContrastSums> all;
    for (const IcaJob& job : jobs) all.push_back(batch->sums_at(job.stream, job.start));
    return all;
  }

  std::vector<Stream> streams;
  std::vector<IcaJob> jobs;

 private:
  std::deque<Projection> whitenings_;
};

Table white_with_gaps(Index rows, Index size) {
  Table table = with_gaps(rows, size);
  for (double& value : table.values) value -= 100;
  return table;
}

/// Backends cut their parts differently, so only the totals compare.
std::vector<double> over_all_parts(const std::vector<double>& by_part) {
  std::vector<double> totals(by_part.size() / most_ica_parts);
  for (std::size_t i = 0; i < by_part.size(); ++i) totals[i % totals.size()] += by_part[i];
  return totals;
}

void expect_alike(const ContrastSums& got, const ContrastSums& right, double relative) {
  const double rows = over_all_parts(right.part_rows).front();
  EXPECT_EQ(over_all_parts(got.part_rows).front(), rows);
  EXPECT_TRUE(near(got.cross, right.cross, relative * rows, relative));
  EXPECT_TRUE(near(over_all_parts(got.bends), over_all_parts(right.bends), 0, relative));
  EXPECT_TRUE(near(got.bend_squares, right.bend_squares, 0, 2 * relative));
}

// With small integers and the cube every sum is exact, even in TF32, so a value in the wrong lane
// cannot hide.
TEST_F(CudaBackend, TensorCoreFragmentsCarryTheContrastIntoTheNextProduct) {
  WhiteFleet fleet;
  for (const Index size : {16, 32, 64}) {
    Table table = normal(300, size, size);
    for (double& value : table.values) value = std::round(value);
    for (const Precision precision : both_precisions) {
      fleet.add(table, precision);
      fleet.jobs.back().start = Table(size, size, [&](Index k, Index c) {
                                  return (c == (5 * k + 1) % size) - (c == (3 * k + 2) % size);
                                }).values;
    }
  }
  const auto right = fleet.sums(*cpu::open(fleet.streams), Contrast::cube, tight_tolerance);
  const auto device = cuda::open_device(0, 0);
  for (const double tolerance : {tf32_tolerance, tight_tolerance}) {
    const auto got = fleet.sums(*device->open(fleet.streams), Contrast::cube, tolerance);
    for (std::size_t s = 0; s < got.size(); ++s) expect_alike(got[s], right[s], 0);
  }
}

TEST_F(CudaBackend, ContrastSumsMatchTheCpusWithOrWithoutACopy) {
  WhiteFleet fleet;
  for (const auto& [rows, size] :
       {std::pair<Index, Index>{19'001, 3}, {597, 17}, {333, 43}, {1201, 70}, {130, 301}}) {
    for (const Precision precision : both_precisions) {
      fleet.add(white_with_gaps(rows, size), precision);
    }
  }
  for (const auto& [contrast, tolerance, budget] :
       {std::tuple<Contrast, double, Index>{Contrast::logcosh, tf32_tolerance, 0},
        {Contrast::exp, tight_tolerance, 0},
        {Contrast::cube, tf32_tolerance, 256 << 10}}) {
    const auto right = fleet.sums(*cpu::open(fleet.streams), contrast, tolerance);
    const auto got =
        fleet.sums(*cuda::open_device(0, budget)->open(fleet.streams), contrast, tolerance);
    for (std::size_t s = 0; s < got.size(); ++s) {
      SCOPED_TRACE(testing::Message() << "contrast " << int(contrast) << ", stream " << s);
      const double in_float32 = tolerance == tf32_tolerance ? 2e-3 : 2e-5;
      expect_alike(got[s], right[s],
                   fleet.streams[s].precision() == Precision::float32 ? in_float32 : 1e-10);
    }
  }
}

TEST_F(CudaBackend, EachPartGetsTheBendsOfItsOwnRows) {
  constexpr Index part_length = 160;
  WhiteFleet fleet;
  for (const Index size : {2, 20, 65}) {
    const Table table(most_ica_parts * part_length, size, [](Index row, Index) {
      const Index part = row / part_length;
      return row % part_length < part ? NAN : static_cast<double>(part % 4);
    });
    for (const Precision precision : both_precisions) {
      fleet.add(table, precision);
      fleet.jobs.back().start = fleet.jobs.back().whitening->weights;
    }
  }
  for (const Index budget : {0, 256 << 10}) {
    const auto device = cuda::open_device(0, budget);
    for (const auto& sums : fleet.sums(*device->open(fleet.streams), Contrast::cube, 1e-4)) {
      const Index size = std::ssize(sums.bend_squares);
      for (Index part = 0; part < most_ica_parts; ++part) {
        EXPECT_EQ(sums.part_rows[part], part_length - part);
        EXPECT_EQ(sums.bends[part * size + size - 1],
                  -3 * (part_length - part) * (part % 4) * (part % 4));
      }
    }
  }
}

// Left alone, the rotation's rounding would put about 5e-5 per row into these sums.
TEST_F(CudaBackend, TheErrorOfTf32AveragesOutOverTheRows) {
  constexpr Index rows = 50'000;
  WhiteFleet fleet;
  fleet.add(normal(rows, 4, 1), Precision::float32);
  const auto right = fleet.sums(*cpu::open(fleet.streams), Contrast::logcosh, tf32_tolerance);
  const auto got =
      fleet.sums(*cuda::open_device(0, 0)->open(fleet.streams), Contrast::logcosh, tf32_tolerance);
  const auto turned = [&](const ContrastSums& sums) {
    Dense turn = Dense(4, 4, sums.cross) * Dense(4, 4, fleet.jobs[0].start).transposed();
    for (Index k = 0; k < 4; ++k) turn(k, k) = 0;  // A row's length does not matter.
    return turn.values;
  };
  EXPECT_TRUE(near(turned(got[0]), turned(right[0]), 1e-5 * rows));
}

TEST_F(CudaBackend, NewtonStepsFollowTheCpusAndRepeatTheirBits) {
  WhiteFleet fleet;
  for (const Index size : {1, 9, 27, 64, 67}) {
    // Both backends cut this many rows into the same parts.
    fleet.add(reference::sources(960, size, 0, size), Precision::float64);
  }
  const auto device = cuda::open_device(0, 0);
  for (const IcaForm form : {IcaForm::symmetric, IcaForm::deflation}) {
    const IcaSettings settings{Contrast::logcosh, form, tight_tolerance, 2};
    const auto right = iterate(*cpu::open(fleet.streams), fleet.jobs, settings);
    const auto got = iterate(*device->open(fleet.streams), fleet.jobs, settings);
    for (std::size_t s = 0; s < got.size(); ++s) {
      EXPECT_TRUE(near(got[s].rotation, right[s].rotation, 1e-6)) << "stream " << s;
      EXPECT_EQ(got[s].identifiable, right[s].identifiable);
      EXPECT_EQ(got[s].progress.iterations, right[s].progress.iterations);
    }
    EXPECT_EQ(iterate(*device->open(fleet.streams), {&fleet.jobs[2], 1}, settings)[0].rotation,
              got[2].rotation);
  }
}

}  // namespace
}  // namespace eigenwatch::test
