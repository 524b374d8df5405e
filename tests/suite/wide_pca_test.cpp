// PCA of few rows, or of a few components among many channels.
#include <cmath>
#include <numeric>

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace eigenwatch::test {
namespace {

EIGENWATCH_ON_EACH_DEVICE(WidePca);

double overlap(const Pca& pca, Index k, const double* other) {
  const double* own = &pca.components[k * pca.channels()];
  return std::abs(std::inner_product(own, own + pca.channels(), other, 0.0));
}

TEST_P(WidePca, FewRowsGiveTheComponentsOfTheCovariance) {
  Table data = sensors(13, 37, 1);
  const Table complete = data.slice(1, 12);
  data(0, 5) = NAN;
  for (const bool scale : {false, true}) {
    for (const bool centre : {false, true}) {
      const reference::Pca right(complete, scale, centre);
      const Pca found = pca(data.stream(Precision::float64, Layout::column_major),
                            {.scale = scale, .centre = centre});
      const Index rank = centre ? 11 : 12;
      ASSERT_EQ(std::ssize(found.eigenvalues), rank);
      EXPECT_TRUE(near(found.eigenvalues,
                       {right.eigen.values.begin(), right.eigen.values.begin() + rank},
                       1e-12 * right.eigen.values[0]));
      for (Index k = 0; k < rank; ++k)
        EXPECT_NEAR(overlap(found, k, &right.eigen.vectors.values[k * 37]), 1, 1e-6);
    }
  }
}

TEST_P(WidePca, IterationFindsTheLeadingComponentsWithOrWithoutAGap) {
  const Table noise = normal(530, 520, 2), drivers = normal(530, 3, 3),
              loadings = normal(3, 520, 4);
  for (const double signal : {1.0, 0.0}) {
    const Table data(530, 520, [&](Index r, Index c) {
      double value = 1e3 + noise(r, c);
      for (Index k = 0; k < 3; ++k) value += signal * drivers(r, k) * loadings(k, c) / (1 + k);
      return value;
    });
    const Stream stream = data.stream(Precision::float32);
    const Pca found = pca(stream, {.components = 3, .scale = false});
    const Pca all =
        Engine({.device = "cpu"}).pca(stream, {.scale = false, .auto_components = true})[0].value();
    EXPECT_TRUE(near(found.eigenvalues, {all.eigenvalues.begin(), all.eigenvalues.begin() + 3}, 0,
                     signal > 0 ? 1e-5 : 0.01));
    if (signal == 0) continue;
    EXPECT_EQ(all.n_components, 3);
    for (Index k = 0; k < 3; ++k) EXPECT_NEAR(overlap(found, k, &all.components[k * 520]), 1, 1e-5);
  }
}

TEST_P(WidePca, IterationResolvesPreciseGaugesThatShareADriverInFloat32) {
  const Table noise = normal(540, 520, 8), driver = normal(540, 1, 9);
  Table data(540, 520, [&](Index r, Index c) { return driver(r, 0) + 1e-3 * noise(r, c); });
  data(539, 77) += 0.02;
  const Stream stream = data.stream(Precision::float32);
  const Model model = fit(stream.slice({0, 539}), {.components = 1});
  ASSERT_EQ(model.pca.eigenvalues.size(), 1);
  EXPECT_NEAR(std::reduce(model.pca.unexplained.begin(), model.pca.unexplained.end()) / 520, 1e-6,
              2e-7);
  EXPECT_EQ(score(model, stream.slice({539, 1})).top_channel[0], 77);
}

TEST_P(WidePca, ShrinkageDoesNotHideABiasUnderStrongDrivers) {
  for (const Index rows : {60, 127}) {
    const Table noise = normal(rows + 50, 64, 10), drivers = normal(rows + 50, 2, 11);
    const Table data(rows + 50, 64, [&](Index r, Index c) {
      const double bias = r >= rows && c == 5 ? 20 : 0;
      return 10 + drivers(r, 0) + 0.003 * c * drivers(r, 1) + 1e-3 * (noise(r, c) + bias);
    });
    for (const Precision precision : both_precisions) {
      const Stream stream = data.stream(precision);
      const Scores scores = score(fit(stream.slice({0, rows})), stream.slice({rows, 50}));
      EXPECT_THAT(scores.top_channel, testing::Each(5)) << rows;
    }
  }
}

TEST_P(WidePca, TheScoreIsAShrunkMahalanobisDistance) {
  for (const Index rows : {15, 40}) {  // Fewer and more than the channels.
    const Table data = sensors(rows + 6, 25, 5), training = data.slice(0, rows),
                probes = data.slice(rows, 6);
    const Model model = fit(training.stream(), {.components = 2});
    const double shrinkage = model.pca.shrinkage;
    ASSERT_GT(shrinkage, 0.01);
    ASSERT_LT(shrinkage, 0.9);
    const reference::Pca whole(training);
    reference::Pca shrunk = whole;
    for (Index k = 2; k < 25; ++k)
      shrunk.eigen.values[k] = (1 - shrinkage) * whole.eigen.values[k] + shrinkage;
    const Scores scores = score(model, probes.stream());
    const Matrix contributions =
        engine().deviations(model, probes.stream(), Deviation::contribution)[0].value();
    for (Index r = 0; r < probes.rows; ++r) {
      const reference::Statistics right = shrunk.statistics(probes, r, 2);
      EXPECT_TRUE(near({scores.score[r], scores.statistic("t2").values[r],
                        scores.statistic("spe").values[r], scores.statistic("minor").values[r]},
                       {right.score, right.t2, right.spe, right.minor}, 0, 1e-8));
      const std::vector<double> all = to_vector(contributions.values);
      EXPECT_TRUE(near({all.begin() + r * 25, all.begin() + (r + 1) * 25},
                       shrunk.contributions(probes, r), 1e-8));
    }
  }
}

TEST_P(WidePca, RowsLargerThanTheBuffersOfASmallBudgetStillPass) {
  const Table drivers = normal(12, 3, 6), loadings = normal(3, 9000, 7);
  const Table data(12, 9000, [&](Index r, Index c) {
    return drivers(r, 0) * loadings(0, c) + drivers(r, 1) * loadings(1, c) +
           drivers(r, 2) * loadings(2, c);
  });
  const Pca found = Engine({.device = GetParam(), .memory = 1 << 20}).pca(data.stream())[0].value();
  EXPECT_EQ(found.n_components, 3);
  EXPECT_NEAR(std::reduce(found.eigenvalues.begin(), found.eigenvalues.end()), 9000, 1e-6);
}

}  // namespace
}  // namespace eigenwatch::test
