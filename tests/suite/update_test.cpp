// Retraining without the old rows.
#include <cmath>

#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/reference_ica.hpp"

namespace eigenwatch::test {
namespace {

using testing::HasSubstr;

class Updates : public OnDevice {
 protected:
  Update update(const Model& model, const Stream& rows, const UpdateOptions& options = {}) const {
    return engine().update({model}, rows, options)[0].value();
  }
};
INSTANTIATE_TEST_SUITE_P(On, Updates, testing::ValuesIn(devices_under_test()),
                         [](const auto& device) { return device.param; });

/// Adds to channel 2 from row `first` on.
Table biased(Table data, Index first, const std::function<double(Index)>& bias) {
  for (Index r = first; r < data.rows; ++r) data(r, 2) += bias(r - first);
  return data;
}

double cosine(const Pca& a, const Pca& b, Index component) {
  double sum = 0;
  for (Index c = 0; c < a.channels(); ++c) sum += a.loading(component, c) * b.loading(component, c);
  return sum;
}

TEST_P(Updates, TenStepsGiveOneFitOnAllRowsAndACalibratedLimit) {
  for (const auto& [step, correlation] : {std::pair{300, 0.0}, {1500, 0.0}, {1500, 0.8}}) {
    const Index learnt = 11 * step;
    const Table data = sensors(learnt + 20'000, 7, step, correlation).rounded(Precision::float32);
    const Stream stream = data.stream(step == 300 ? Precision::float64 : Precision::float32);
    Model model = fit(stream.slice({0, step}));
    for (Index first = step; first < learnt; first += step) {
      const Update next = update(model, stream.slice({first, step}));
      EXPECT_EQ(next.rows_learnt, step);
      model = next.model;
    }
    const reference::Pca whole(data.slice(0, learnt));
    EXPECT_EQ(model.pca.rows, learnt);
    EXPECT_TRUE(near(model.pca.mean, whole.mean, 1e-6, 1e-7));
    EXPECT_TRUE(near(model.pca.eigenvalues, whole.eigen.values, step == 300 ? 1e-11 : 1e-6));
    EXPECT_LE(model.history.blocks.size(), 10);
    EXPECT_LE(model.history.sample.rows, 4098);
    const double false_alarms = alarm_share(score(model, stream.slice({learnt, 20'000})));
    EXPECT_GE(false_alarms, 0.005) << step;
    EXPECT_LE(false_alarms, 0.02) << step;
  }
}

TEST_P(Updates, AMonthOfDamageStillAlarmsAtItsEnd) {
  constexpr Index healthy = 2000;
  for (const auto& [night, bias] : {std::pair{24, 8.0}, {144, 2.5}}) {
    const Stream stream =
        biased(normal(healthy + 31 * night, 5, night), healthy, [bias = bias](Index) {
          return bias;
        }).stream();
    const Stream month = stream.slice({healthy, 31 * night});
    const Model baseline = fit(stream.slice({0, healthy}));
    Model guarded = baseline;
    for (Index day = 0; day < 30; ++day)
      guarded = update(guarded, month.slice({day * night, night}), {.half_life = 1000}).model;
    EXPECT_GT(alarm_share(score(baseline, month)), 0.15);
    EXPECT_GE(alarm_share(score(guarded, month)), 0.95 * alarm_share(score(baseline, month)));
    EXPECT_LT(alarm_share(score(update(guarded, month, {.accept_alarms = true}).model, month)),
              0.03);
  }
}

TEST_P(Updates, ARareRateDoesNotLetSlightDamageBeLearnt) {
  constexpr Index healthy = 3000, night = 24, nights = 20;
  const Stream stream =
      biased(normal(healthy + nights * night, 6, 3), healthy, [](Index) { return 4.0; }).stream();
  const Model baseline = fit(stream.slice({0, healthy}), {.false_alarm_rate = 1e-4});
  Model model = baseline;
  for (Index day = 0; day < nights; ++day)
    model = update(model, stream.slice({healthy + day * night, night})).model;
  const double share = alarm_share(score(baseline, stream.slice({healthy, nights * night})));
  EXPECT_THAT(share, testing::AllOf(testing::Gt(0.03), testing::Lt(0.4)));
  EXPECT_EQ(model.pca.rows, healthy);
}

TEST_P(Updates, DamageThatGrowsAllMonthAlarmsAtItsEndUntilItIsAccepted) {
  constexpr Index healthy = 1000, night = 144, month = 30 * night;
  const auto ramp = [](Index r) { return 8 * std::min(1.0, 1.0 * r / month); };
  const Stream stream = biased(normal(healthy + month + 2000, 5, 6), healthy, ramp).stream();
  Model model = fit(stream.slice({0, healthy}));
  for (Index first = healthy; first < healthy + month; first += night)
    model = update(model, stream.slice({first, night})).model;
  const Stream after = stream.slice({healthy + month, 2000});
  EXPECT_GT(alarm_share(score(model, after)), 0.8);
  model = update(model, after.slice({0, 1000}), {.accept_alarms = true}).model;
  EXPECT_EQ(update(model, after.slice({1000, 1000})).rows_learnt, 1000);
}

TEST_P(Updates, OnlyTheAlarmedStretchAndTheGapsAreLeftOut) {
  Table data = biased(normal(5000, 4, 1), 3000, [](Index r) { return r < 500 ? 30 : 0; });
  data(2100, 0) = data(4500, 3) = NAN;
  const Model model = fit(data.slice(0, 2000).stream());
  const Result<Update> result = engine().update({model}, data.slice(2000, 3000).stream())[0];
  ASSERT_EQ(result.value().left_out.size(), 1);
  const RowRange stretch = result.value().left_out[0];
  EXPECT_NEAR(stretch.first, 990, 10);
  EXPECT_NEAR(stretch.end(), 1510, 10);
  EXPECT_THAT(result.notes, testing::ElementsAre(HasSubstr("left out 2 of 3000 rows")));

  for (Index r = stretch.first; r < stretch.end(); ++r) data(2000 + r, 0) = NAN;
  const Model& updated = result.value().model;
  EXPECT_TRUE(near(updated.pca.eigenvalues, pca(data.stream()).eigenvalues, 1e-12));
  EXPECT_THAT(to_vector(updated.history.sample.values), testing::Each(testing::Lt(10)));
}

TEST_P(Updates, AShortGrossFaultAndASpikeAreLeftOut) {
  const Stream stream = biased(normal(4000, 4, 7), 2500, [](Index r) {
                          return r < 5 ? 12 : r == 450 ? 9999 : 0;
                        }).stream();
  const Update next = update(fit(stream.slice({0, 2000})), stream.slice({2000, 2000}));
  EXPECT_EQ(next.left_out.size(), 2);
  EXPECT_GT(next.rows_learnt, 1950);
  EXPECT_NEAR(next.model.pca.scale[2], 1, 0.05);
}

TEST_P(Updates, ASpikeCostsOnlyItsOwnRow) {
  Table data = normal(3000, 4, 8);
  for (Index r = 0; r < data.rows; ++r) data(r, 3) = 14.62;
  data(2100, 0) = data(2400, 1) = data(2990, 0) = -999;
  data(2700, 3) = 15;
  const Update next = update(fit(data.slice(0, 2000).stream()), data.slice(2000, 1000).stream());
  EXPECT_EQ(next.rows_learnt, 996);
  EXPECT_EQ(next.model.pca.constant_channels.size(), 1);
  EXPECT_EQ(update(next.model, data.slice(0, 30).stream()).rows_learnt, 30);
}

TEST_P(Updates, RowByRowTheyLearnLittleOfAFault) {
  const Stream stream = biased(normal(1030, 4, 9), 1000, [](Index) { return 5.5; }).stream();
  Model model = fit(stream.slice({0, 1000}));
  for (Index row = 1000; row < 1030; ++row) model = update(model, stream.slice({row, 1})).model;
  EXPECT_LE(model.pca.rows, 1003);
}

TEST_P(Updates, WeightsDecayExactlyOverManySmallSteps) {
  const Stream stream = normal(560, 3, 10).stream();
  Model model = fit(stream.slice({0, 500}));
  double weight = 500;
  for (Index row = 500; row < 560; ++row) {
    model = update(model, stream.slice({row, 1}), {.half_life = 200, .accept_alarms = true}).model;
    weight = weight * std::exp2(-1.0 / 200) + 1;
  }
  for (const HistoryBlock& block : model.history.blocks) weight -= block.weight;
  EXPECT_NEAR(weight, 0, 1e-9);
}

TEST_P(Updates, AHalfLifeWeighsTheOldRowsDown) {
  const Table data = biased(normal(4000, 3, 2), 2000, [](Index) { return 0.6; });
  const Model model = fit(data.slice(0, 2000).stream());
  const Table fresh = data.slice(2000, 2000);
  const Update next = update(model, fresh.stream(), {.half_life = 2000});
  // Halving the old rows is doubling the new ones.
  const reference::Pca twice(
      Table(6000, 3, [&](Index r, Index c) { return data(r < 4000 ? r : r - 2000, c); }));
  EXPECT_EQ(next.model.pca.rows, 3000);
  EXPECT_TRUE(near(next.model.pca.mean, twice.mean, 1e-12));
  EXPECT_TRUE(near(next.model.pca.eigenvalues, twice.eigen.values, 1e-12));
  EXPECT_NEAR(next.movement.mean, (twice.mean[2] - model.pca.mean[2]) / model.pca.scale[2], 1e-12);
  EXPECT_EQ(next.movement.limit, next.model.limit / model.limit);
  const Matrix& sample = next.model.history.sample;
  const Table sampled(sample.rows, 3, [&](Index r, Index c) { return sample(r, c); });
  EXPECT_TRUE(near(reference::mean(sampled), twice.mean, 0.06));
}

TEST_P(Updates, TheLeadingComponentNeverFlips) {
  const auto draw = [](std::uint64_t seed) {
    const Table noise = normal(300, 4, seed);
    return Table(300, 3,
                 [&](Index r, Index c) {
                   return std::array{1.0, -1.0, 0.1}[c] * noise(r, 3) + 0.3 * noise(r, c);
                 })
        .stream();
  };
  const FitOptions options{.scale = false};
  Model model = fit(draw(0), options);
  int flips_when_fitted_afresh = 0;
  for (std::uint64_t seed = 1; seed <= (GetParam() == "cpu" ? 200 : 12); ++seed) {
    const Update next = update(model, draw(seed), {.half_life = 50, .accept_alarms = true});
    EXPECT_GT(cosine(next.model.pca, model.pca, 0), 0.99);
    EXPECT_NEAR(std::cos(next.movement.degrees * M_PI / 180), cosine(next.model.pca, model.pca, 0),
                1e-9);
    flips_when_fitted_afresh += cosine(pca(draw(seed), {.scale = false}), model.pca, 0) < 0;
    model = next.model;
  }
  EXPECT_GT(flips_when_fitted_afresh, 0);
}

TEST_P(Updates, ComponentsKeepTheirColumnsWhenEigenvaluesCross) {
  const auto draw = [](double first, double second, std::uint64_t seed) {
    const Table noise = normal(2000, 3, seed);
    return Table(2000, 3,
                 [&](Index r, Index c) { return std::array{first, second, 0.1}[c] * noise(r, c); })
        .stream();
  };
  Model model = fit(draw(3, 2, 1), {.components = 2, .scale = false});
  const Stream probe = Table(1, 3, [](Index, Index c) { return 100.0 * (c + 1); }).stream();
  for (const std::uint64_t seed : {2, 3}) {
    model = update(model, draw(2, 5, seed), {.accept_alarms = true}).model;
    EXPECT_GT(std::abs(model.pca.loading(0, 1)), 0.99);
    EXPECT_TRUE(
        near(to_vector(engine().transform(model, probe)[0].value().values), {100, 200}, 15));
  }
}

TEST_P(Updates, SourcesKeepTheirOrderAndSigns) {
  Table truth = reference::sources(6000, 4, 0, 3);
  for (Index r = 3000; r < 6000; ++r) truth(r, 1) *= 3;
  const Table data = reference::mixed(truth, 4);
  const Model model = fit(data.slice(0, 3000).stream(), {.method = Method::ica});
  const Result<Update> next =
      engine().update({model}, data.slice(3000, 3000).stream(), {.accept_alarms = true})[0];
  EXPECT_THAT(next.notes, testing::Contains(HasSubstr("refitted from a warm start")));
  const Table before = reference::unmixed(model.ica, data),
              after = reference::unmixed(next.value().model.ica, data);
  EXPECT_GT(reference::worst_recovery(truth, after, 4), 0.99);
  const Table both(6000, 8,
                   [&](Index r, Index c) { return c < 4 ? before(r, c) : after(r, c - 4); });
  const Table covariance = reference::covariance(both, reference::mean(both));
  for (Index k = 0; k < 4; ++k) EXPECT_GT(covariance(k, 4 + k) / std::sqrt(covariance(k, k)), 0.97);
}

TEST_P(Updates, AFleetMayMixOptionsPrecisionsAndFailures) {
  const Table data = sensors(3000, 6, 5);
  const Stream old_rows = data.slice(0, 1500).stream(Precision::float32),
               new_rows = data.slice(1500, 1500).stream();
  Model plain = fit(old_rows);
  plain.annotations["site"] = "north";
  Model bare = plain;
  bare.history = {};
  const Model textbook = fit(old_rows, {.centre = false, .limits = LimitRule::textbook});
  EXPECT_EQ(textbook.history.sample.rows, 0);
  const Results<Update> results =
      engine().update({plain, textbook, plain, plain, bare, plain},
                      {new_rows, new_rows, new_rows.select({0, 1}), new_rows.slice({0, 0}),
                       new_rows, new_rows.slice({0, 1})});
  EXPECT_EQ(results[0].value().model.annotations, plain.annotations);
  EXPECT_TRUE(near(results[0].value().model.pca.eigenvalues, pca(data.stream()).eigenvalues, 1e-5));
  const Model at_once = fit(data.stream(), textbook.options);
  EXPECT_TRUE(near(results[1].value().model.pca.eigenvalues, at_once.pca.eigenvalues, 0, 1e-4));
  EXPECT_NEAR(results[1].value().model.limit, at_once.limit, 1e-9);
  EXPECT_EQ(results[2].status(), Status::wrong_channels);
  EXPECT_EQ(results[3].value().model, plain);
  EXPECT_THAT(results[4].message(), HasSubstr("no history"));
  EXPECT_NEAR(results[5].value().movement.limit, 1, 0.01);
  EXPECT_EQ(engine().update({plain}, new_rows.slice({0, 3}), {.half_life = 0.1})[0].status(),
            Status::too_few_rows);
  EXPECT_THROW(engine().update({plain}, new_rows, {.half_life = 0}), std::invalid_argument);
}

}  // namespace
}  // namespace eigenwatch::test
