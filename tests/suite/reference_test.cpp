// Decomposition, projection, scores and limits against the plain reference, on awkward sizes.
#include "support/reference.hpp"

#include <cmath>

#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

EIGENWATCH_ON_EACH_DEVICE(Reference);

struct Shape {
  Index rows, channels;
};
constexpr Shape awkward[] = {{11, 1},    {37, 2},   {101, 3},  {4099, 5}, {257, 8},
                             {1023, 16}, {333, 17}, {500, 32}, {411, 33}, {597, 43},
                             {700, 64},  {513, 65}, {801, 100}};

double tolerance(Precision precision) { return precision == Precision::float32 ? 2e-4 : 1e-9; }

void expect_decomposition(const Pca& got, const Table& data, const PcaOptions& options,
                          Precision precision) {
  const reference::Pca right(data, options.scale, options.centre);
  const double close = precision == Precision::float32 ? 1e-6 : 1e-11;
  const double largest = right.eigen.values[0];
  EXPECT_EQ(got.rows, data.rows);
  EXPECT_TRUE(near(got.mean, right.mean, 10 * close));
  EXPECT_TRUE(near(got.scale, right.scale, 0, close));
  ASSERT_TRUE(near(got.eigenvalues, right.eigen.values, close * largest));
  EXPECT_EQ(got.n_components, right.above_mean());

  // Close eigenvalues leave single vectors loose, but not the matrix that they rebuild.
  const auto rebuilt = [&](const std::vector<double>& values, const std::vector<double>& vectors) {
    const Index d = data.columns;
    return Table(d, d,
                 [&](Index i, Index j) {
                   double sum = 0;
                   for (Index k = 0; k < d; ++k)
                     sum += vectors[k * d + i] * values[k] * vectors[k * d + j];
                   return sum;
                 })
        .values;
  };
  EXPECT_TRUE(near(rebuilt(got.eigenvalues, got.components),
                   rebuilt(right.eigen.values, right.eigen.vectors.values), close * largest));
}

void expect_scores(const Scores& got, const reference::Pca& right, Index kept, const Table& data,
                   double close) {
  std::vector<double> score, t2, spe, minor;
  for (Index r = 0; r < data.rows; ++r) {
    const reference::Statistics row = right.statistics(data, r, kept);
    score.push_back(row.score);
    t2.push_back(row.t2);
    spe.push_back(row.spe);
    minor.push_back(row.minor);
    ASSERT_EQ(got.alarm[r], got.score[r] > got.limit) << "row " << r;
    if (got.alarm[r] == 0) {
      ASSERT_EQ(got.top_channel[r], -1) << "row " << r;
      continue;
    }
    const std::vector<double> contributions = right.contributions(data, r);
    ASSERT_GE(contributions.at(got.top_channel[r]),
              std::ranges::max(contributions) * (1 - 10 * close))
        << "row " << r;
  }
  EXPECT_TRUE(near(to_vector(got.score), score, close, close));
  EXPECT_TRUE(near(to_vector(got.statistic("t2").values), t2, close, close));
  EXPECT_TRUE(near(to_vector(got.statistic("spe").values), spe, close, close));
  EXPECT_TRUE(near(to_vector(got.statistic("minor").values), minor, close, close));
}

TEST_P(Reference, DecomposesARaggedFleetOfBothPrecisionsInOneCall) {
  std::vector<Table> tables;
  std::vector<Stream> fleet;
  for (const auto [rows, channels] : awkward) {
    for (const Precision precision : both_precisions) {
      tables.push_back(sensors(rows, channels, rows).rounded(precision));
      fleet.push_back(tables.back().stream(precision));
    }
  }
  const Results<Pca> results = engine().pca(fleet);
  for (std::size_t s = 0; s < fleet.size(); ++s) {
    SCOPED_TRACE(s);
    EXPECT_THAT(results[s].device, testing::StartsWith(GetParam()));
    expect_decomposition(results[s].value(), tables[s], {}, fleet[s].precision());
  }
}

TEST_P(Reference, DecomposesAWideStreamAndALongOne) {
  for (const auto [rows, channels] : {Shape{700, 171}, Shape{150001, 4}}) {
    const Table data = sensors(rows, channels, 1).rounded(Precision::float32);
    expect_decomposition(pca(data.stream(Precision::float32)), data, {}, Precision::float32);
  }
}

TEST_P(Reference, DecomposesWithoutScalingOrCentring) {
  const Table data = sensors(301, 7, 2);
  for (const bool scale : {false, true}) {
    for (const bool centre : {false, true}) {
      const PcaOptions options{.scale = scale, .centre = centre};
      expect_decomposition(pca(data.stream(), options), data, options, Precision::float64);
    }
  }
}

TEST_P(Reference, ScoresARaggedFleetAndBlamesTheLargestContribution) {
  std::vector<Table> training, testing;
  std::vector<Stream> healthy, today;
  for (const auto [rows, channels] : awkward) {
    for (const Precision precision : both_precisions) {
      Table data = sensors(rows + 131, channels, rows);
      for (Index r = rows; r < data.rows; r += 2) data(r, r % channels) += 40;
      training.push_back(data.slice(0, rows).rounded(precision));
      testing.push_back(data.slice(rows, 131).rounded(precision));
      healthy.push_back(training.back().stream(precision));
      today.push_back(testing.back().stream(precision));
    }
  }
  const Results<Model> models = engine().fit(healthy);
  const Results<Scores> scores = engine().score(models, today);
  for (std::size_t s = 0; s < today.size(); ++s) {
    SCOPED_TRACE(s);
    EXPECT_EQ(scores[s].value().score.precision(), today[s].precision());
    EXPECT_GT(alarm_share(scores[s].value()), 0.2);
    expect_scores(scores[s].value(), reference::Pca(training[s]),
                  models[s].value().pca.n_components, testing[s], tolerance(today[s].precision()));
  }
}

TEST_P(Reference, EveryLayoutGivesTheSameAnswers) {
  for (const Precision precision : both_precisions) {
    for (const Index channels : {3, 19, 70}) {
      const Table data = sensors(403, channels, 3).rounded(precision);
      const reference::Pca right(data);
      for (const Layout layout : {Layout::column_major, Layout::padded_rows, Layout::every_other}) {
        const Stream stream = data.stream(precision, layout);
        const Model model = fit(stream);
        ASSERT_TRUE(near(model.pca.eigenvalues, right.eigen.values, 1e-6 * right.eigen.values[0]));
        expect_scores(score(model, stream), right, model.pca.n_components, data,
                      tolerance(precision));
      }
    }
  }
}

TEST_P(Reference, TransformProjectsOnTheLeadingComponents) {
  for (const Precision precision : both_precisions) {
    for (const auto [rows, channels] :
         {Shape{50, 1}, Shape{70001, 6}, Shape{597, 43}, Shape{401, 90}}) {
      const Table data = sensors(rows, channels, 4).rounded(precision);
      const Index kept = std::min<Index>(3, channels);
      const Pca fitted = pca(data.stream(precision), {.components = kept});
      const Matrix got = engine().transform(fitted, data.stream(precision))[0].value();
      const reference::Pca right(data);
      const Table expected(rows, kept, [&](Index r, Index k) {
        const auto* loadings = &right.eigen.vectors.values[k * channels];
        const double largest = *std::ranges::max_element(loadings, loadings + channels, {},
                                                         [](double x) { return std::abs(x); });
        return std::copysign(1, largest) * right.components(data, r)[k];
      });
      EXPECT_EQ(got.columns, kept);
      EXPECT_TRUE(near(to_vector(got.values), expected.values, tolerance(precision)));
    }
  }
}

TEST_P(Reference, CrossFittedLimitFollowsItsRecipe) {
  for (const auto [rows, channels] :
       {Shape{401, 1}, Shape{503, 12}, Shape{1001, 33}, Shape{600, 70}}) {
    const Table data = sensors(rows, channels, 5, 0.8);
    const double right = reference::cross_fit_limit(data, 0.02) * 1.001;  // The margin for ties.
    for (const Precision precision : both_precisions) {
      EXPECT_NEAR(fit(data.stream(precision), {.false_alarm_rate = 0.02}).limit, right,
                  2e-4 * right);
    }
  }
}

TEST_P(Reference, KeepsComponentsByCountOrShareOfVariance) {
  // Orthogonal square waves with variances 16, 9, 4 and 1, out of 30.
  const Table data(64, 4, [](Index r, Index c) {
    return static_cast<double>((4 - c) * (((r >> c) & 1) * 2 - 1));
  });
  const auto kept = [&](PcaOptions options) {
    options.scale = false;
    return pca(data.stream(), options).n_components;
  };
  EXPECT_EQ(kept({}), 2);
  EXPECT_EQ(kept({.components = 3}), 3);
  EXPECT_EQ(kept({.variance = 0.5}), 1);
  EXPECT_EQ(kept({.variance = 25.0 / 30}), 2);
  EXPECT_EQ(kept({.variance = 0.9}), 3);
  EXPECT_EQ(kept({.variance = 1.0}), 4);
}

}  // namespace
}  // namespace eigenwatch::test
