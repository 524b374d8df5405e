// Models that monitor with ICA's charts.
#include <cmath>

#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/reference_ica.hpp"

namespace eigenwatch::test {
namespace {

EIGENWATCH_ON_EACH_DEVICE(IcaMonitor);

TEST_P(IcaMonitor, ChartsFollowTheirDefinitions) {
  const Table data = reference::mixed(reference::sources(2000, 4, 3, 1), 2);
  for (const FitOptions& options :
       {FitOptions{.method = Method::ica}, FitOptions{.method = Method::ica, .components = 3}}) {
    const Model model = fit(data.stream(), options);
    const Ica& ica = model.ica;
    ASSERT_EQ(ica.n_components, options.components.value_or(7));
    const Table found = reference::unmixed(ica, data);
    EXPECT_TRUE(near(to_vector(engine().transform(model, data.stream())[0].value().values),
                     found.values, 1e-9));

    // The dominant sources have the longest rows of the standardised unmixing matrix.
    std::vector<std::pair<double, Index>> lengths(ica.n_components);
    for (Index k = 0; k < ica.n_components; ++k) {
      lengths[k].second = k;
      for (Index c = 0; c < 7; ++c)
        lengths[k].first -= std::pow(ica.unmixing[k * 7 + c] * model.pca.scale[c], 2);
    }
    std::ranges::sort(lengths);
    lengths.resize(model.pca.n_components);

    const Scores scores = score(model, data.slice(0, 50).stream());
    const reference::Pca whole(data);
    for (Index r = 0; r < 50; ++r) {
      double i2 = 0, spe = 0;
      for (const auto& dominant : lengths) i2 += std::pow(found(r, dominant.second), 2);
      for (Index c = 0; c < 7; ++c) {
        double residual = data(r, c) - ica.mean[c];
        for (const auto& [length, k] : lengths)
          residual -= ica.mixing[c * ica.n_components + k] * found(r, k);
        spe += std::pow(residual / model.pca.scale[c], 2);
      }
      const double distance = whole.statistics(data, r, 1).score;
      EXPECT_NEAR(scores.score[r], distance, 1e-8);
      EXPECT_NEAR(scores.statistic("i2").values[r], i2, 1e-8);
      EXPECT_NEAR(scores.statistic("ie2").values[r], distance - i2, 1e-8);
      EXPECT_NEAR(scores.statistic("spe").values[r], spe, 1e-8);
    }
  }
}

TEST_P(IcaMonitor, VerdictsDoNotHangOnTheSeedAndEveryLimitHolds) {
  Table data = reference::mixed(reference::sources(15'000, 3, 3, 3), 4);
  data = Table(data.rows, 7, [&](Index r, Index c) { return data(r, c % 6); });  // One duplicate.
  const Stream stream = data.stream(Precision::float32);
  const Stream healthy = stream.slice({0, 5000}), later = stream.slice({5000, 10'000});
  const Scores by_pca = score(fit(healthy), later);
  for (const std::uint64_t seed : {1, 2}) {
    const Scores scores = score(fit(healthy, {.method = Method::ica, .seed = seed}), later);
    EXPECT_TRUE(std::ranges::equal(scores.alarm, by_pca.alarm));
    for (const Statistic& statistic : scores.statistics) {
      const auto above = std::ranges::count_if(to_vector(statistic.values),
                                               [&](double x) { return x > statistic.limit; });
      EXPECT_NEAR(above, 100, 50) << statistic.name;
    }
  }
}

}  // namespace
}  // namespace eigenwatch::test
