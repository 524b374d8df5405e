// The promises of single steps.
#include <cmath>

#include "backend/cuda/cuda.hpp"
#include "cuda/fixture.hpp"
#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

Moments moments_of(Device& device, const Stream& stream) {
  const MomentsJob job{{0, {0, stream.rows()}}};
  return device.open({&stream, 1})->moments({&job, 1}).front();
}

// Small integers, each row beside its negative: every sum is exact, so a value in the wrong lane of
// an mma fragment cannot hide. On a new kind of card, run this first.
TEST_F(CudaBackend, TensorCoreFragmentsHoldTheRightEntries) {
  const auto device = cuda::open_device(0, 0);
  for (const Index channels : {16, 32, 48, 64}) {
    const Table random = normal(32, channels, channels);
    const Table table(64, channels, [&](Index row, Index c) {
      return std::round(50 * random(row / 2, c)) * (row % 2 == 0 ? 1 : -1);
    });
    const Table right(channels, channels, [&](Index i, Index j) {
      double sum = 0;
      for (Index row = 0; row < table.rows; ++row) sum += table(row, i) * table(row, j);
      return sum;
    });
    for (const Precision precision : both_precisions) {
      const Moments moments = moments_of(*device, table.stream(precision));
      EXPECT_THAT(moments.mean, Each(0.0));
      EXPECT_EQ(moments.scatter, right.values) << channels << " channels";
    }
  }
}

TEST_F(CudaBackend, AConstantChannelIsExactAcrossChunksPagesAndLongGaps) {
  for (const auto& [rows, channels] : {std::pair<Index, Index>{20'000, 3}, {3500, 70}}) {
    Table table = with_gaps(rows, channels);
    for (Index row = 0; row < rows; ++row) table(row, 1) = row < 2100 ? NAN : 14.62;
    for (const Index budget : {0, 2 << 20}) {
      const Moments moments = moments_of(*cuda::open_device(0, budget), table.stream());
      EXPECT_EQ(moments.mean[1], 14.62);
      EXPECT_THAT(std::vector(&moments.scatter[channels], &moments.scatter[2 * channels]),
                  Each(0.0));
      EXPECT_NEAR(moments.scatter[0] / moments.count, 1, 0.1);
    }
  }
}

TEST_F(CudaBackend, RowsThatAreAllGapsGiveEmptyMoments) {
  const Table table(50, 2, [](Index, Index c) { return c == 0 ? 7 : NAN; });
  const Moments moments = moments_of(*cuda::open_device(0, 0), table.stream());
  EXPECT_EQ(moments.count, 0);
  EXPECT_THAT(moments.mean, Each(0.0));
  EXPECT_THAT(moments.scatter, Each(0.0));
}

TEST_F(CudaBackend, StepsWithoutJobsOrRowsDoNothing) {
  const auto device = cuda::open_device(0, 0);
  const Stream stream = with_gaps(5, 2).stream();
  const auto backend = device->open({&stream, 1});
  backend->project({});
  backend->score({});
  EXPECT_THAT(backend->moments({}), IsEmpty());
  EXPECT_THAT(backend->eigen({}), IsEmpty());
  EXPECT_THAT(backend->quantiles({}), IsEmpty());
  EXPECT_THAT(backend->gather({}), IsEmpty());
  EXPECT_THAT(backend->add({}), IsEmpty());
  EXPECT_THAT(backend->sample({}), IsEmpty());
  const SampleJob no_rows{0, {}};
  const MomentsJob of_none{{backend->sample({&no_rows, 1}).front(), {}}};
  EXPECT_THAT(backend->moments({&of_none, 1}).front().mean, ElementsAre(0, 0));
  const MomentsJob of_none_added{{backend->add(backend->gather({&no_rows, 1})).front(), {}}};
  EXPECT_THAT(backend->moments({&of_none_added, 1}).front().mean, ElementsAre(0, 0));
}

TEST_F(CudaBackend, AMatrixThatIsNotFiniteFailsAlone) {
  const double good[] = {2, 1, 1, 2};
  const double bad[] = {2, NAN, NAN, 2};
  const EigenJob jobs[] = {{good, {1, 1}}, {bad, {1, 1}}, {good, {1e200, 1}}, {bad, {0, 1}}};
  const std::vector<Spectrum> spectra = cuda::open_device(0, 0)->open({})->eigen(jobs);
  EXPECT_THAT(spectra[0].values, ElementsAre(DoubleNear(3, 1e-14), DoubleNear(1, 1e-14)));
  EXPECT_THAT(spectra[1].values, IsEmpty());
  EXPECT_THAT(spectra[2].values, IsEmpty());
  EXPECT_THAT(spectra[3].values, ElementsAre(2));
}

TEST_F(CudaBackend, SolvesMatricesThatAreTooLargeForABatch) {
  constexpr Index size = 520;
  const Table matrix(size, size, [](Index i, Index j) { return i == j ? 2 : 1; });
  const EigenJob jobs[] = {{matrix.values.data(), std::vector(size, 1.0)},
                           {matrix.values.data(), std::vector(size, 1e-100)}};
  const std::vector<Spectrum> spectra = cuda::open_device(0, 0)->open({})->eigen(jobs);
  for (const auto& [spectrum, unit] : {std::pair{spectra[0], 1.0}, {spectra[1], 1e-200}}) {
    std::vector<double> right(size, unit);
    right.front() *= size + 1;
    EXPECT_TRUE(near(spectrum.values, right, 0, 1e-10));
    EXPECT_NEAR(std::abs(spectrum.vectors.front()), 1 / std::sqrt(size), 1e-12);
  }
}

TEST_F(CudaBackend, ATieGoesToTheLowestChannelWhateverTheUnits) {
  const auto device = cuda::open_device(0, 0);
  for (const Index channels : {40, 100}) {
    constexpr double unit = 0x1p-100;  // Squared, its inverse overflows a float.
    const Table row(1, channels, [&](Index, Index c) { return c == 7 || c == 33 ? 5 * unit : 0; });
    const Table weights(channels, channels, [&](Index o, Index c) { return (o == c) / unit; });
    const ScoreRule rule{
        .whitening = {std::vector(channels, 0.0), weights.values, channels, Precision::float32},
        .variances = std::vector(channels, 1.0),
        .blame_scale = std::vector(channels, unit),
        .limit = 1};
    float statistics[statistic_count];
    std::uint8_t alarm = 0;
    std::int32_t top_channel = no_channel;
    const ScoreJob job{{0, {0, 1}},
                       &rule,
                       {&statistics[0], &statistics[1], &statistics[2], &statistics[3]},
                       &alarm,
                       &top_channel};
    const Stream stream = row.stream(Precision::float32);
    device->open({&stream, 1})->score({&job, 1});
    EXPECT_EQ(statistics[score_statistic], 50);
    EXPECT_EQ(top_channel, 7);
  }
}

}  // namespace
}  // namespace eigenwatch::test
