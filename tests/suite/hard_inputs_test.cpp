// Inputs on which PCA tools commonly go wrong, under default settings.
#include <cmath>
#include <random>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace eigenwatch::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

EIGENWATCH_ON_EACH_DEVICE(HardInputs);

TEST_P(HardInputs, ALargeOffsetOrAWildFirstRowDoesNotSwampTheVariance) {
  constexpr double deviations[] = {2, 1, 0.5, 0.1};
  const Table noise = normal(4096, 4, 1);
  for (const Precision precision : both_precisions) {
    const double offset = precision == Precision::float32 ? 1e5 : 1e8;
    for (const bool wild : {false, true}) {
      const Table data = Table(4096, 4, [&](Index r, Index c) {
                           return wild && r == 0 ? 0 : noise(r, c) * deviations[c] + offset;
                         }).rounded(precision);
      const std::vector<double> right = reference::Pca(data, false).eigen.values;
      EXPECT_TRUE(
          near(pca(data.stream(precision), {.scale = false}).eigenvalues, right, 1e-6 * right[0]));
    }
  }
}

TEST_P(HardInputs, ScoresKeepTheirAccuracyFarFromZero) {
  Table data = normal(2000, 4, 2);
  for (double& value : data.values) value = 0.1 * value + 1e5;
  data = data.rounded(Precision::float32);
  const Scores scores =
      score(fit(data.stream(Precision::float32)), data.stream(Precision::float32));
  const reference::Pca right(data);
  for (Index r = 0; r < 100; ++r)
    EXPECT_NEAR(scores.score[r], right.statistics(data, r, 1).score, 1e-4);
}

TEST_P(HardInputs, MillionsOfFloat32RowsKeepTheirMeanAndVariance) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<float> draw(250, 320);
  const Table data(4'000'000, 1, [&](Index, Index) { return draw(random); });
  const Pca got = pca(data.stream(Precision::float32), {.scale = false});
  EXPECT_NEAR(got.mean[0], 285, 0.05);
  EXPECT_NEAR(got.eigenvalues[0], 70.0 * 70 / 12, 1);
  const reference::Pca right(data, false);
  EXPECT_NEAR(got.mean[0], right.mean[0], 1e-5);
  EXPECT_NEAR(got.eigenvalues[0], right.eigen.values[0], 1e-3);
}

TEST_P(HardInputs, AConstantChannelIsNamedAndAlarmsWhenItMoves) {
  for (const Index channels : {4, 70}) {
    Table data = sensors(1000, channels, 4);
    for (Index r = 0; r < data.rows; ++r) data(r, 2) = 14.62;
    Table today = data.slice(0, 200);
    today(17, 2) = 14.63;
    for (const Precision trained : both_precisions) {
      const Result<Model> model = engine().fit(data.stream(trained))[0];
      EXPECT_THAT(model.notes, ElementsAre(HasSubstr("components: \"2\"")));
      EXPECT_EQ(std::ssize(model.value().pca.eigenvalues), channels - 1);
      for (const Precision scored : both_precisions) {
        const Scores scores = score(model.value(), today.stream(scored));
        EXPECT_THAT(to_vector(scores.score), testing::Each(testing::Lt(1e4)));
        EXPECT_LT(alarm_share(scores), 0.04);
        EXPECT_EQ(scores.alarm[17], 1);
        EXPECT_EQ(scores.top_channel[17], 2);
      }
    }
  }
}

TEST_P(HardInputs, AChannelThatMovesOnlyInItsLastDigitIsConstant) {
  Table data = sensors(1000, 4, 14);
  for (Index r = 0; r < data.rows; ++r) data(r, 0) = r % 3 == 0 ? 0.1 + 0.2 : 0.3;
  const Model model = fit(data.stream());
  ASSERT_EQ(model.pca.constant_channels.size(), 1);
  data(5, 0) = 0.3001;
  const Scores scores = score(model, data.stream());
  EXPECT_EQ(std::ranges::count(scores.top_channel, 0), 1);
  EXPECT_EQ(scores.top_channel[5], 0);
}

TEST_P(HardInputs, ABrokenCorrelationOutscoresALargeCommonMove) {
  const Table noise = normal(2000, 3, 5);
  const Table data(2000, 2, [&](Index r, Index c) { return noise(r, 2) + 0.05 * noise(r, c); });
  Table probes(3, 2);
  probes.values = {0.5, -0.5, 0, 0, 2, 2};
  for (const Precision precision : both_precisions) {
    const Scores scores = score(fit(data.stream(precision)), probes.stream(precision));
    EXPECT_TRUE(near(to_vector(scores.score), {200, 0, 4}, 0.01, 0.2));
    EXPECT_THAT(scores.alarm, ElementsAre(1, 0, 0));
  }
}

TEST_P(HardInputs, AGapCostsTheFitOnlyItsRow) {
  for (const Index channels : {4, 70}) {
    const Table clean = sensors(channels == 4 ? 4096 : 800, channels, 6);
    const Model complete = fit(clean.stream());
    for (const double gap : {NAN, INFINITY, -INFINITY}) {
      Table data = clean;
      data(400, 1) = gap;
      const Stream stream = data.stream(Precision::float32);
      const Result<Model> model = engine().fit(stream)[0];
      EXPECT_EQ(model.value().pca.gap_rows, 1);
      EXPECT_EQ(model.value().pca.rows, data.rows - 1);
      EXPECT_THAT(model.notes, ElementsAre(HasSubstr("left out 1 of")));
      EXPECT_TRUE(near(model.value().pca.eigenvalues, complete.pca.eigenvalues, 0, 0.02));
      EXPECT_NEAR(model.value().limit, complete.limit, 0.02 * complete.limit);

      const Scores scores = score(model.value(), stream.slice({399, 3}));
      EXPECT_THAT(to_vector(scores.score), testing::Each(testing::Gt(0)));
      EXPECT_THAT(scores.incomplete, ElementsAre(0, 1, 0));
      EXPECT_EQ(scores.alarm[1], 0);
    }
  }
}

TEST_P(HardInputs, AnOutageLongerThanAFoldIsLeftOutExactly) {
  const Table clean = sensors(3000, 6, 7);
  Table data = clean;
  std::fill_n(data.values.begin(), 1300 * data.columns, NAN);
  const Model model = fit(data.stream());
  EXPECT_TRUE(
      near(model.pca.eigenvalues, reference::Pca(clean.slice(1300, 1700)).eigen.values, 1e-11));
  EXPECT_NEAR(alarm_share(score(model, clean.stream())), 0.01, 0.008);
}

TEST_P(HardInputs, ChunksOfAnySizeGiveTheSameModel) {
  const Stream whole = sensors(1000, 7, 8).stream(Precision::float32);
  const Model right = fit(whole);
  for (const Index chunk : {1, 10, 500}) {
    std::vector<Stream> chunks;
    for (Index row = 0; row < whole.rows(); row += chunk)
      chunks.push_back(whole.slice({row, chunk}));
    const Stream joined = Stream::join(chunks);
    EXPECT_EQ(fit(joined), right);
    EXPECT_EQ(to_vector(score(right, joined).score), to_vector(score(right, whole).score));
  }
}

TEST_P(HardInputs, FortyThousandStreamsInOneCall) {
  Table data(3, 2);
  data.values = {1, -1, 1, 2, -2, -1};  // The covariance is 1.5 * [[2, 1], [1, 2]].
  for (double& value : data.values) value /= std::sqrt(1.5);
  const Results<Pca> results = engine().pca(std::vector(40'000, data.stream()), {.scale = false});
  ASSERT_EQ(results.size(), 40'000);
  for (const Result<Pca>& result : results)
    ASSERT_TRUE(near(result.value().eigenvalues, {3, 1}, 1e-12));
}

TEST_P(HardInputs, BatchesAroundTheSolversSizeStepsHaveSmallResiduals) {
  for (const Index d : {16, 32, 33, 64}) {
    std::vector<Table> tables;
    std::vector<Stream> fleet;
    for (int s = 0; s < 9; ++s) fleet.push_back(tables.emplace_back(sensors(2 * d, d, s)).stream());
    const Results<Pca> results = engine().pca(fleet, {.scale = false});
    for (std::size_t s = 0; s < fleet.size(); ++s) {
      const Pca& got = results[s].value();
      const Table covariance = reference::covariance(tables[s], reference::mean(tables[s]));
      const Table residuals(d, d, [&](Index k, Index i) {
        double sum = -got.eigenvalues[k] * got.loading(k, i);
        for (Index j = 0; j < d; ++j) sum += covariance(i, j) * got.loading(k, j);
        return sum;
      });
      ASSERT_TRUE(near(residuals.values, std::vector<double>(d * d), 1e-12 * got.eigenvalues[0]));
    }
  }
}

TEST_P(HardInputs, ARowScoresTheSameAloneAndAmongOthers) {
  for (const Precision precision : both_precisions) {
    Table data = sensors(10'000, 13, 9);
    const Model model = fit(data.slice(0, 2000).stream(precision));
    data(7777, 5) += 30;
    const Stream all = data.stream(precision);
    const Scores among = score(model, all);
    for (const Index row : {0, 4321, 7777, 9999}) {
      const Scores alone = score(model, all.slice({row, 1}));
      EXPECT_EQ(alone.score[0], among.score[row]);
      EXPECT_EQ(alone.alarm[0], among.alarm[row]);
      EXPECT_EQ(alone.top_channel[0], among.top_channel[row]);
    }
    EXPECT_EQ(among.top_channel[7777], 5);
  }
}

TEST_P(HardInputs, ASmallBiasOnOneOfManyPreciseGaugesIsFoundAndNamed) {
  for (const Index gauges : {8, 64}) {
    const Table draws = normal(3000, gauges + 1, 10);
    const Table data(3000, gauges, [&](Index r, Index c) {
      return draws(r, gauges) + 1e-3 * (draws(r, c) + (r >= 2500 && c == 5 ? 20 : 0));
    });
    for (const Precision precision : both_precisions) {
      const Stream stream = data.stream(precision);
      const Model model = fit(stream.slice({0, 2000}));
      EXPECT_LT(alarm_share(score(model, stream.slice({2000, 500}))), 0.03);
      EXPECT_GE(std::ranges::count(score(model, stream.slice({2500, 500})).top_channel, 5), 495);
    }
  }
}

TEST_P(HardInputs, UnitsNeverMatter) {
  const Table data = sensors(600, 5, 11);
  const Model model = fit(data.stream());
  const std::vector<double> right = to_vector(score(model, data.stream()).score);
  for (const double unit : {1e-30, 1e-22, 1e-12, 1e12, 1e22, 1e30}) {
    const Table scaled(600, 5, [&](Index r, Index c) { return data(r, c) * (c == 3 ? 1 : unit); });
    for (const Precision precision : both_precisions) {
      const Model rescaled = fit(scaled.stream(precision));
      EXPECT_NEAR(rescaled.limit, model.limit, 1e-3) << unit;
      EXPECT_TRUE(near(to_vector(score(rescaled, scaled.stream(precision)).score), right, 1e-3))
          << unit;
    }
  }
}

TEST_P(HardInputs, AValueThatOverflowsTheScoreStillAlarms) {
  Table data = sensors(500, 6, 12);
  const Model model = fit(data.stream(Precision::float32));
  data(3, 4) = 3e38;
  const Scores scores = score(model, data.stream(Precision::float32));
  EXPECT_TRUE(std::isfinite(scores.score[3]));
  EXPECT_EQ(scores.alarm[3], 1);
  EXPECT_EQ(scores.top_channel[3], 4);
}

TEST_P(HardInputs, DerivedChannelsAlarmOnlyWhenTheyBreak) {
  Table data = sensors(6000, 6, 13);
  for (Index r = 0; r < data.rows; ++r) {
    data(r, 4) = data(r, 0);
    data(r, 5) = data(r, 1) + data(r, 2) + (r == 5999 ? 0.01 : 0);
  }
  for (const Precision trained : both_precisions) {
    for (const LimitRule rule : {LimitRule::cross_fit, LimitRule::textbook}) {
      const Model model = fit(data.slice(0, 3000).stream(trained), {.limits = rule});
      for (const Precision scored : both_precisions) {
        const Scores scores = score(model, data.slice(3000, 3000).stream(scored));
        EXPECT_NEAR(alarm_share(scores), 0.011, 0.009);
        EXPECT_EQ(scores.alarm[2999], 1);
      }
    }
  }
}

}  // namespace
}  // namespace eigenwatch::test
