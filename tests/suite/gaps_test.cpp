// Learning and scoring despite gaps, dead sensors and missing channels.
#include <cmath>

#include "core/random.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace eigenwatch::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

EIGENWATCH_ON_EACH_DEVICE(Gaps);

Table with_gaps(Table data, double share, std::uint64_t seed = 1) {
  Random random(seed);
  for (double& value : data.values) value = random.uniform() < share ? NAN : value;
  return data;
}

Table without_column(const Table& data, Index column) {
  return {data.rows, data.columns - 1,
          [&](Index r, Index c) { return data(r, c + (c >= column)); }};
}

TEST_P(Gaps, GapsInNearlyEveryRowCostLittle) {
  const Table healthy = gauges(2000, 24, 1), later = gauges(2000, 24, 2);
  const Stream stream = with_gaps(healthy, 0.15).stream(Precision::float32);
  const Result<Model> model = engine().fit(stream)[0];
  EXPECT_THAT(model.notes, testing::ElementsAre(HasSubstr("98% of the rows have gaps")));
  EXPECT_EQ(model.value().pca.rows, 2000);
  const std::vector<double> right = reference::Pca(healthy).eigen.values;
  EXPECT_TRUE(near(model.value().pca.eigenvalues, right, 0, 0.1));
  EXPECT_TRUE(near(pca(stream).eigenvalues, right, 0, 0.1));
  EXPECT_EQ(fit(Stream::join({stream.slice({0, 777}), stream.slice({777, 1223})})), model.value());

  for (const double share : {0.0, 0.15, 0.6}) {
    EXPECT_THAT(alarm_share(score(model.value(), with_gaps(later, share, 2).stream())),
                between(0.003, 0.02));
  }
  const Scores faulty =
      score(model.value(), with_gaps(later.slice(0, 400).shifted(5, 12), 0.05, 3).stream());
  EXPECT_GT(alarm_share(faulty), 0.9);
  EXPECT_GT(share_naming(faulty, 5), 0.99);
}

TEST_P(Gaps, EveryKindOfModelKeepsItsRate) {
  const Stream healthy = with_gaps(gauges(1000, 12, 1), 0.1).stream();
  const Stream later = with_gaps(gauges(2000, 12, 2), 0.3, 2).stream();
  for (const Method method : {Method::ica, Method::fa, Method::nmf, Method::positive_pca}) {
    const Model model = fit(healthy, {.method = method, .components = 2, .max_iterations = 4});
    EXPECT_THAT(alarm_share(score(model, later)), between(0.001, 0.025))
        << static_cast<int>(method);
  }
  const Model wide = fit(with_gaps(gauges(150, 100, 3), 0.05).stream());
  EXPECT_TRUE(wide.is_wide());
  EXPECT_LT(alarm_share(score(wide, with_gaps(gauges(500, 100, 4), 0.05, 2).stream())), 0.03);
  EXPECT_GT(
      alarm_share(score(wide, with_gaps(gauges(100, 100, 5).shifted(3, 16), 0.05, 3).stream())),
      0.85);
}

TEST_P(Gaps, AMissingChannelGivesTheVerdictsOfAModelWithoutIt) {
  const Table healthy = gauges(3000, 5, 3), later = gauges(300, 5, 4).shifted(3, 4);
  const Model whole = fit(healthy.stream().with_channel_names({"a", "b", "c", "d", "e"}));
  const Stream lacking = without_column(later, 1).stream().with_channel_names({"a", "c", "d", "e"});
  const Result<Scores> scores = engine().score(whole, lacking)[0];
  EXPECT_THAT(scores.notes, testing::ElementsAre(HasSubstr("count as gaps: \"b\"")));

  const reference::Pca smaller(without_column(healthy, 1));
  const Table rows = without_column(later, 1);
  const Matrix contributions =
      engine().deviations(whole, lacking, Deviation::contribution)[0].value();
  const Matrix sizes = engine().deviations(whole, lacking, Deviation::fault_size)[0].value();
  // The 99% points of chi-square with 5 and 4 degrees.
  const double smaller_limit = whole.limit * 13.277 / 15.086;
  double mean_size = 0;
  for (Index r = 0; r < rows.rows; ++r) {
    const double distance = smaller.statistics(rows, r, 1).score;
    if (std::abs(distance / smaller_limit - 1) > 0.003) {
      EXPECT_EQ(scores.value().alarm[r], distance > smaller_limit);
    }
    EXPECT_TRUE(
        near({contributions(r, 0), contributions(r, 2), contributions(r, 3), contributions(r, 4)},
             smaller.contributions(rows, r), 1e-8));
    EXPECT_TRUE(std::isnan(contributions(r, 1)));
    mean_size += sizes(r, 3) / static_cast<double>(rows.rows);
  }
  EXPECT_NEAR(mean_size, 4, 0.3);
}

TEST_P(Gaps, AGapIsNeverDamageWhereChannelsRepeatEachOtherOrAreConstant) {
  const auto repeating = [](const Table& data) {
    return Table(data.rows, 7, [&](Index r, Index c) {
      return c < 4 ? data(r, c) : c == 4 ? data(r, 0) + data(r, 1) : c == 5 ? data(r, 2) : 14.62;
    });
  };
  for (const Precision precision : both_precisions) {
    const Model model = fit(repeating(gauges(2000, 4, 5)).stream(precision));
    Table later = with_gaps(repeating(gauges(2000, 4, 6)), 0.2);
    std::fill_n(later.values.begin(), later.columns, NAN);
    const Scores scores = score(model, later.stream(precision));
    EXPECT_THAT(alarm_share(scores), between(0.003, 0.02));
    EXPECT_TRUE(std::isnan(scores.score[0]));
  }
}

TEST_P(Gaps, ADeadSensorIsNamedAndLeftOut) {
  const Table clean = gauges(500, 4, 7);
  Table data = clean;
  for (Index r = 3; r < data.rows; ++r) data(r, 2) = NAN;
  const Result<Model> model = engine().fit(data.stream())[0];
  EXPECT_THAT(model.notes, Contains(HasSubstr("left out of the model: \"2\"")));
  EXPECT_EQ(model.value().pca, fit(without_column(clean, 2).stream()).pca);
  EXPECT_EQ(score(model.value(), data.stream()).score, score(model.value(), clean.stream()).score);
  EXPECT_TRUE(near(pca(data.stream()).eigenvalues, model.value().pca.eigenvalues, 1e-12));
}

TEST_P(Gaps, AnUpdateLearnsIncompleteRows) {
  const Model model = fit(gauges(1000, 8, 8).stream());
  const Update update =
      engine().update({model}, with_gaps(gauges(2000, 8, 9), 0.2).stream())[0].value();
  EXPECT_GT(update.rows_learnt, 1990);
  EXPECT_THAT(alarm_share(score(update.model, gauges(3000, 8, 10).stream())), between(0.004, 0.02));
}

}  // namespace
}  // namespace eigenwatch::test
