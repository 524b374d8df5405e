// Whether limits give the false-alarm rate that was asked for.
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "monitor/limit_recipe.hpp"
#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

EIGENWATCH_ON_EACH_DEVICE(Limits);

double share_above_limit(const Statistic& statistic) {
  const std::vector<double> values = to_vector(statistic.values);
  return static_cast<double>(
             std::ranges::count_if(values, [&](double x) { return x > statistic.limit; })) /
         static_cast<double>(values.size());
}

/// The mean shares of later healthy rows above each limit: score, t2, spe and minor.
std::vector<double> false_alarms(const Engine& engine, Index rows, Index channels,
                                 double correlation, const FitOptions& options, int draws = 8) {
  constexpr Index later_rows = 2000;
  std::vector<Stream> healthy, later;
  for (int draw = 0; draw < draws; ++draw) {
    const Stream stream =
        sensors(rows + later_rows, channels, draw, correlation).stream(Precision::float32);
    healthy.push_back(stream.slice({0, rows}));
    later.push_back(stream.slice({rows, later_rows}));
  }
  std::vector<double> shares(4);
  for (const Result<Scores>& scores : engine.score(engine.fit(healthy, options), later)) {
    shares[0] += alarm_share(scores.value()) / draws;
    for (int s = 0; s < 3; ++s)
      shares[s + 1] += share_above_limit(scores.value().statistics[s]) / draws;
  }
  return shares;
}

TEST_P(Limits, TextbookT2MatchesItsTable) {
  const Stream stream = sensors(20, 6, 1).stream();
  const Scores scores =
      score(fit(stream, {.components = 3, .limits = LimitRule::textbook}), stream);
  EXPECT_NEAR(scores.statistic("t2").limit, 18.254, 5e-4);
  const std::vector<double> t2 = to_vector(scores.statistic("t2").values);
  EXPECT_NEAR(std::accumulate(t2.begin(), t2.end(), 0.0) / 20, 3.0 * 19 / 20, 1e-10);
}

TEST_P(Limits, BothRulesHoldOnIndependentGaussianRows) {
  for (const LimitRule rule : {LimitRule::cross_fit, LimitRule::textbook}) {
    EXPECT_THAT(false_alarms(engine(), 2000, 16, 0, {.limits = rule}),
                testing::Each(between(0.005, 0.015)));
  }
}

TEST_P(Limits, CrossFitHoldsOnAutocorrelatedRowsWhereTheTextbookFails) {
  EXPECT_THAT(false_alarms(engine(), 500, 52, 0.9, {}), testing::Each(testing::Le(0.03)));
  EXPECT_GT(false_alarms(engine(), 500, 52, 0.9, {.limits = LimitRule::textbook}, 1)[0], 0.5);
}

TEST_P(Limits, AboutAsManyRowsAsChannelsAreNotJudgedByTheirFoldsHarsherModels) {
  EXPECT_THAT(false_alarms(engine(), 130, 96, 0, {}, 6)[0], between(0.003, 0.02));
}

TEST_P(Limits, TextbookSpeHoldsWhereOneResidualVarianceDominates) {
  Table data = normal(12'000, 60, 2);
  for (Index r = 0; r < data.rows; ++r) {
    data(r, 0) *= 100;
    data(r, 1) *= 6;
  }
  const Stream stream = data.stream(Precision::float32);
  const Model model = fit(stream.slice({0, 6000}),
                          {.components = 1, .scale = false, .limits = LimitRule::textbook});
  EXPECT_THAT(share_above_limit(score(model, stream.slice({6000, 6000})).statistic("spe")),
              between(0.005, 0.015));
}

TEST_P(Limits, ARateBelowOneInTheRowCountIsExtrapolated) {
  EXPECT_THAT(false_alarms(engine(), 60, 3, 0, {}, 20)[0], between(0.002, 0.02));
  EXPECT_LE(false_alarms(engine(), 500, 4, 0, {.false_alarm_rate = 1e-4}, 20)[0], 2e-4);
}

TEST(LimitRecipe, AFittedTailHoldsARateFarBelowOneInTheRowCount) {
  constexpr double rate = 1e-4;
  constexpr int draws = 200, rows = 500;
  Random random(1);
  for (const double shape : {1e-9, 0.25, 0.5}) {  // From an exponential tail to a heavy one.
    double exceeding = 0;
    for (int draw = 0; draw < draws; ++draw) {
      std::vector<double> scores(rows);
      for (double& score : scores) score = (std::pow(1 - random.uniform(), -shape) - 1) / shape;
      std::ranges::sort(scores);
      exceeding += std::pow(1 + shape * exceeded_by(rate, scores, rows), -1 / shape) / draws;
    }
    EXPECT_THAT(exceeding / rate, between(0.2, 3)) << shape;
  }
}

TEST_P(Limits, ALongPeriodicStreamIsSampledWithoutAliasing) {
  Table data = normal(4096 * 16, 2, 3);
  for (Index r = 5; r < data.rows; r += 16) data(r, 0) += 6;
  const Stream stream = data.stream(Precision::float32);
  const Model model = fit(stream);
  EXPECT_THAT(alarm_share(score(model, stream)), between(0.005, 0.015));
  EXPECT_EQ(fit(Stream::join({stream.slice({0, 999}), stream.slice({999, data.rows - 999})})),
            model);
  EXPECT_EQ(fit(stream, {.seed = 1}).limit, model.limit);
}

TEST_P(Limits, TiedScoresOfASwitchDoNotAlarm) {
  const Table data(1000, 1, [](Index r, Index) { return r % 2 == 0 ? 0.1 : 0.7; });
  EXPECT_EQ(alarm_share(score(fit(data.stream()), data.stream(Precision::float32))), 0);
}

}  // namespace
}  // namespace eigenwatch::test
