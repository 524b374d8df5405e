// Waveforms to rows.
#include "eigenwatch/framing.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "io/scratch.hpp"

namespace eigenwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

std::vector<double> tone(Index samples, double cycles_per_sample, double amplitude, double offset) {
  std::vector<double> wave(samples);
  for (Index i = 0; i < samples; ++i) {
    wave[i] = offset + amplitude * std::sin(2 * std::numbers::pi * cycles_per_sample * i);
  }
  return wave;
}

Stream as_samples(const std::vector<double>& values, Index channels = 1) {
  return row_major(values.data(), std::ssize(values) / channels, channels);
}

RC_GTEST_PROP(Framing, PutsAToneInItsBandWithItsPower, ()) {
  const Index window = *rc::gen::inRange<Index>(400, 3000);
  const Index bands = *rc::gen::inRange<Index>(1, 17);
  const Index band = *rc::gen::inRange<Index>(0, bands);
  const std::vector<double> wave = tone(window, (band + 0.5) / (2.0 * bands), 3e-6, 1e-3);

  const auto powers =
      values_of(framed(as_samples(wave), {.window = window, .rms = false, .bands = bands}));
  RC_ASSERT(std::ranges::max_element(powers) - powers.begin() == band);
  RC_ASSERT(std::abs(powers[band] - std::log10(3e-6 * 3e-6 / 2)) < 1e-3);
}

TEST(Framing, GivesTheFeaturesOfAPlainFourierSum) {
  constexpr Index window = 32;
  std::vector<double> samples(2 * 3 * window + 10);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = std::sin(0.37 * i * i) + 0.2;
  const Stream rows = framed(as_samples(samples, 2), {.window = window, .bands = 4});
  ASSERT_EQ(rows.rows(), 3);
  const std::vector<double> features = values_of(rows);

  for (Index frame = 0; frame < 6; ++frame) {
    std::vector<double> x(window);
    for (Index i = 0; i < window; ++i) x[i] = samples[(frame / 2 * window + i) * 2 + frame % 2];
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / window;
    std::vector<double> powers(4);
    for (Index line = 1; line <= window / 2; ++line) {
      std::complex<double> sum;
      for (Index i = 0; i < window; ++i) {
        const double angle = 2 * std::numbers::pi * i / window;
        sum += (x[i] - mean) * 0.5 * (1 - std::cos(angle)) * std::polar(1.0, -angle * line);
      }
      powers[(line - 1) / 4] += (line < window / 2 ? 2 : 1) * std::norm(sum);
    }
    const double squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
    EXPECT_NEAR(features[frame * 5], std::sqrt(squares / window), 1e-12);
    for (Index band = 0; band < 4; ++band) {
      EXPECT_NEAR(features[frame * 5 + 1 + band],
                  std::log10(powers[band] / (0.375 * window * window)), 1e-10);
    }
  }
}

TEST(Framing, FoldsCyclesChannelByChannel) {
  const std::vector<double> samples{1, 10, 2, 20, 3, 30, 4, 40, 5, 50};
  const Stream named = as_samples(samples, 2).with_channel_names({"p.1", "q"});
  const Stream rows = framed(named, {.cycle = 2});
  EXPECT_THAT(values_of(rows), ElementsAre(1, 2, 10, 20, 3, 4, 30, 40));
  EXPECT_THAT(rows.channel_names().names, ElementsAre("p.1.0", "p.1.1", "q.0", "q.1"));
  for (const Stream& stream : {named, as_samples(samples, 2).select({1})}) {
    EXPECT_EQ(unframed(framed(stream, {.cycle = 2}).channel_names(), {.cycle = 2}),
              stream.channel_names());
  }
}

TEST(Framing, KeepsGapsAndBreaksButNotSilenceAsGaps) {
  std::vector<double> samples(20, 2);
  samples[1] = NAN;
  std::fill_n(samples.begin() + 16, 4, 0);
  const Stream rows = framed(as_samples(samples).with_breaks({4, 10}), {.window = 4, .bands = 0});
  EXPECT_THAT(values_of(rows), ElementsAre(IsNan(), 2, IsNan(), 2, 0));
  EXPECT_THAT(std::vector(rows.breaks().begin(), rows.breaks().end()), ElementsAre(1, 3));
  EXPECT_TRUE(std::isfinite(values_of(framed(as_samples(samples), {.window = 4, .bands = 1}))[9]));
}

TEST(Framing, RefusesWhatCannotMakeARow) {
  const std::vector<double> samples(6000);
  EXPECT_THAT(refusal_of([&] { framed(as_samples(samples), {.window = 8192}); }),
              HasSubstr("6000 samples, and one window needs 8192"));
  const View wide{samples.data(), Precision::float64, max_channels, 2, 0, 0};
  EXPECT_THAT(refusal_of([&] { framed(wide, {.cycle = max_channels}); }),
              HasSubstr("choose fewer channels"));
  for (const Framing& wrong : {Framing{.window = 64, .cycle = 64},
                               {.window = 16},
                               {.window = 64, .rms = false, .bands = 0},
                               {.bands = 8},
                               {.cycle = 0}}) {
    EXPECT_THROW(validate(wrong), std::invalid_argument);
  }
}

}  // namespace
}  // namespace eigenwatch
