// FastICA on mixtures with known sources.
#include <cmath>

#include "support/on_device.hpp"
#include "support/reference.hpp"
#include "support/reference_ica.hpp"

namespace eigenwatch::test {
namespace {

using reference::mixed;
using reference::sources;
using reference::unmixed;
using reference::worst_recovery;
using testing::ElementsAre;
using testing::HasSubstr;

EIGENWATCH_ON_EACH_DEVICE(FastIca);

Table identity(Index size) {
  return {size, size, [](Index i, Index j) { return i == j ? 1.0 : 0.0; }};
}

TEST_P(FastIca, EveryFormAndContrastReachesItsFixedPoint) {
  Table truth = sources(3001, 5, 0, 1);
  for (Index r = 0; r < truth.rows; ++r)
    truth(r, 4) = std::sin(0.1 * r);  // Flatter than a Gaussian.
  const Table data = mixed(truth, 2);
  for (const IcaForm form : {IcaForm::symmetric, IcaForm::deflation}) {
    for (const Contrast contrast : {Contrast::logcosh, Contrast::exp, Contrast::cube}) {
      const Results<Ica> results =
          engine().fastica({data.stream(Precision::float32), data.stream()},
                           {.contrast = contrast, .form = form, .tolerance = 1e-10});
      for (const Result<Ica>& result : results) {
        const Table found = unmixed(result.value(), data);
        EXPECT_TRUE(result.value().converged);
        EXPECT_EQ(result.value().n_identifiable(), 5);
        EXPECT_LT(reference::fixed_point_error(found, contrast, form), 1e-4);
        EXPECT_GT(worst_recovery(truth, found, 5), 0.98);
        EXPECT_TRUE(near(reference::covariance(found, std::vector<double>(5)).values,
                         identity(5).values, 2e-3));
      }
    }
  }
}

TEST_P(FastIca, SeparatesARaggedFleetOfAwkwardSizes) {
  std::vector<Table> truths, tables;
  std::vector<Stream> fleet;
  for (const auto& [rows, count] :
       {std::pair{700, 1}, {1501, 2}, {2003, 7}, {4099, 17}, {7001, 33}}) {
    truths.push_back(sources(rows, count, 0, rows));
    tables.push_back(mixed(truths.back(), 3));
    fleet.push_back(tables.back().stream(count == 7 ? Precision::float64 : Precision::float32,
                                         count == 17 ? Layout::column_major : Layout::row_major));
  }
  fleet.push_back(Table(1, 3).stream());
  const Results<Ica> results = engine().fastica(fleet);
  EXPECT_EQ(results.back().status(), Status::too_few_rows);
  for (std::size_t s = 0; s < tables.size(); ++s) {
    const Table found = unmixed(results[s].value(), tables[s]);
    EXPECT_TRUE(results[s].value().converged) << s;
    EXPECT_LT(results[s].value().change, 1e-4) << s;
    EXPECT_GT(worst_recovery(truths[s], found, found.columns), 0.98) << s;
    EXPECT_LT(reference::fixed_point_error(found, Contrast::logcosh, IcaForm::symmetric), 0.01)
        << s;
  }
}

TEST_P(FastIca, AWideStreamStaysOnItsTrueSources) {
  constexpr Index count = 70;
  const Table truth = sources(8000, count, 0, 4);  // Enough rows to identify every source.
  const Ica start{std::vector<double>(count), identity(count).values, identity(count).values,
                  count};
  for (const Precision precision : both_precisions) {
    const Ica ica =
        engine().fastica(truth.stream(precision), {.max_iterations = 3}, {start})[0].value();
    const Table found = unmixed(ica, truth);
    EXPECT_EQ(ica.n_identifiable(), count);
    EXPECT_GT(worst_recovery(truth, found, count), 0.95);
    EXPECT_LT(reference::fixed_point_error(found, Contrast::logcosh, IcaForm::symmetric), 0.02);
  }
}

TEST_P(FastIca, TinyUnitsGiveTheSameSeparation) {
  const Table data = mixed(sources(20'000, 4, 0, 5), 6);
  for (const Precision precision : both_precisions) {
    Table tiny = data;
    for (double& value : tiny.values) value *= precision == Precision::float32 ? 1e-6 : 1e-12;
    const Results<Ica> results = engine().fastica({data.stream(precision), tiny.stream(precision)});
    EXPECT_TRUE(near(unmixed(results[1].value(), tiny).values,
                     unmixed(results[0].value(), data).values, 5e-3));
  }
}

TEST_P(FastIca, ADeadOrDuplicatedChannelCostsNoSource) {
  const Table truth = sources(20'000, 4, 0, 7);
  const Table data = mixed(truth, 8);
  const Table variants[] = {
      {data.rows, 5, [&](Index r, Index c) { return c == 0 ? 3.3 : data(r, c - 1); }},
      {data.rows, 5, [&](Index r, Index c) { return c == 4 ? 0 : data(r, c); }},
      {data.rows, 5, [&](Index r, Index c) { return data(r, c % 4); }}};
  for (const Table& variant : variants) {
    for (const Result<Ica>& result :
         engine().fastica({variant.stream(Precision::float32), variant.stream()})) {
      EXPECT_EQ(result.value().n_components, 4);
      EXPECT_GT(worst_recovery(truth, unmixed(result.value(), variant), 4), 0.99);
    }
  }
}

TEST_P(FastIca, AnAverageReferenceLosesOneRankAndNoData) {
  Table data = normal(20'000, 10, 9);
  for (Index r = 0; r < data.rows; ++r) {
    double mean = 0;
    for (Index c = 0; c < 10; ++c) mean += data(r, c) / 10;
    for (Index c = 0; c < 10; ++c) data(r, c) -= mean;
  }
  for (const Precision precision : both_precisions) {
    const Stream stream = data.stream(precision);
    const Result<Ica> result = engine().fastica(stream)[0];
    EXPECT_EQ(result.value().n_components, 9);
    EXPECT_TRUE(result.value().converged);
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr("0 of 9 components are identifiable")));
    const Matrix found = engine().transform(result.value(), stream)[0].value();
    const Matrix rebuilt = engine().inverse_transform(result.value(), Stream(found))[0].value();
    EXPECT_TRUE(near(to_vector(rebuilt.values), data.values,
                     precision == Precision::float32 ? 1e-5 : 1e-12));
  }
}

TEST_P(FastIca, FindsFourSourcesAmongTwelveGaussiansFromAnySeed) {
  const Table truth = sources(20'000, 4, 12, 10);
  const Table data = mixed(truth, 11);
  const Stream stream = data.stream(Precision::float32);
  std::vector<double> first_four;
  for (std::uint64_t seed = 0; seed < (GetParam() == "cpu" ? 40 : 3); ++seed) {
    const Ica ica = engine().fastica(stream, {.seed = seed})[0].value();
    EXPECT_TRUE(ica.converged);
    EXPECT_EQ(ica.n_identifiable(), 4);
    const Table all = unmixed(ica, data);
    const Table found(all.rows, 4, [&](Index r, Index k) { return all(r, k); });
    EXPECT_GT(worst_recovery(truth, found, 4), 0.99);
    // Their order and signs do not hang on the seed either.
    if (seed == 0) first_four = found.slice(0, 100).values;
    EXPECT_TRUE(near(found.slice(0, 100).values, first_four, 0.1));
  }
}

TEST_P(FastIca, SlowGaussianDriftIsNotTakenForASource) {
  EXPECT_EQ(engine()
                .fastica(sensors(3000, 8, 12, 0.99).stream(Precision::float32))[0]
                .value()
                .n_identifiable(),
            0);
}

TEST_P(FastIca, OrderAndSignFollowTheMixingMatrix) {
  const Table data = mixed(sources(4000, 6, 0, 13), 14);
  const Ica ica = engine().fastica(data.stream(Precision::float32))[0].value();
  const std::vector<double> scale = pca(data.stream()).scale;
  double previous = INFINITY;
  for (Index k = 0; k < 6; ++k) {
    double explained = 0, largest = 0;
    for (Index c = 0; c < 6; ++c) {
      const double weight = ica.mixing[c * 6 + k] / scale[c];
      explained += weight * weight;
      if (std::abs(weight) > std::abs(largest)) largest = weight;
    }
    EXPECT_GT(largest, 0);
    EXPECT_LE(explained, std::exchange(previous, explained));
  }
}

TEST_P(FastIca, AWarmStartConvergesAtOnceAndACutShortRunSaysSo) {
  const Stream stream = mixed(sources(4000, 6, 0, 15), 16).stream(Precision::float32);
  const Result<Ica> cut_short = engine().fastica(stream, {.max_iterations = 2})[0];
  EXPECT_FALSE(cut_short.value().converged);
  EXPECT_EQ(cut_short.value().iterations, 2);
  EXPECT_THAT(cut_short.notes, testing::Contains(HasSubstr("not converged after 2")));

  const Ica cold = engine().fastica(stream, {.tolerance = 1e-6})[0].value();
  const Ica warm = engine().fastica(stream, {.seed = 99}, {cold})[0].value();
  EXPECT_EQ(warm.iterations, 1);
  EXPECT_TRUE(near(warm.mixing, cold.mixing, 0.01));
  EXPECT_EQ(engine().fastica(stream.select({0, 1}), {}, {cold})[0].status(),
            Status::wrong_channels);
}

TEST_P(FastIca, RowsWithGapsAreLeftOutExactly) {
  const Table clean = mixed(sources(2400, 3, 0, 17), 18);
  const Table data(3000, 3, [&](Index r, Index c) {
    return r % 5 == 4 ? (c == 1 ? NAN : 1e6) : clean(r - r / 5, c);
  });
  const Results<Ica> results =
      engine().fastica({clean.stream(), data.stream()}, {.tolerance = 1e-12});
  EXPECT_TRUE(near(results[1].value().mixing, results[0].value().mixing, 1e-5));
}

TEST_P(FastIca, ACountKeepsTheLeadingComponentsAndMinorOnlySkipsThem) {
  const Table truth = sources(6000, 4, 0, 19);
  const Table weights = normal(4, 9, 20), noise = normal(6000, 9, 21);
  const Table data(6000, 9, [&](Index r, Index c) {  // Sources 2 and 3 are far louder.
    double value = 0.01 * noise(r, c);
    for (Index k = 0; k < 4; ++k) value += truth(r, k) * weights(k, c) * (k < 2 ? 1 : 50);
    return value;
  });
  const Stream stream = data.stream(Precision::float32);
  const Ica leading = engine().fastica(stream, {.components = 4})[0].value();
  EXPECT_EQ(leading.n_components, 4);
  EXPECT_GT(worst_recovery(truth, unmixed(leading, data), 4), 0.99);
  const Ica minor = engine().fastica(stream, {.minor_only = true, .leading = 2})[0].value();
  EXPECT_EQ(minor.n_components, 7);
  EXPECT_EQ(minor.n_identifiable(), 2);
  EXPECT_GT(worst_recovery(truth, unmixed(minor, data), 2), 0.99);
  EXPECT_EQ(engine().fastica(stream, {.minor_only = true, .leading = 9})[0].status(),
            Status::wrong_channels);
}

TEST_P(FastIca, AStreamBeyondTheMemoryBudgetGivesTheSameResult) {
  Table data = mixed(sources(60'000, 5, 0, 24), 25);
  data(31'000, 2) = NAN;
  const Stream whole = data.stream(Precision::float32);
  const Stream stream = Stream::join({whole.slice({0, 100}), whole.slice({100, 59'900})});
  const Ica roomy = engine().fastica(stream)[0].value();
  const Ica tight = Engine({.device = GetParam(), .memory = 1 << 20}).fastica(stream)[0].value();
  EXPECT_EQ(tight.iterations, roomy.iterations);
  EXPECT_TRUE(near(tight.mixing, roomy.mixing, GetParam() == "cpu" ? 0 : 1e-4));
}

TEST_P(FastIca, ChunksGiveTheSameBitsAndMisuseThrows) {
  const Stream stream = mixed(sources(9000, 3, 0, 22), 23).stream(Precision::float32);
  const Results<Ica> whole = engine().fastica(stream);
  EXPECT_EQ(
      engine().fastica(Stream::join({stream.slice({0, 77}), stream.slice({77, 8923})}))[0].value(),
      whole[0].value());
  EXPECT_THROW(engine().fastica(stream, {.tolerance = 0}), std::invalid_argument);
  EXPECT_THROW(engine().fastica(stream, {.leading = 1}), std::invalid_argument);
  EXPECT_THROW(engine().fit(stream, {.method = Method::ica, .centre = false}),
               std::invalid_argument);
}

}  // namespace
}  // namespace eigenwatch::test
