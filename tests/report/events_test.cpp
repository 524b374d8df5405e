#include "eigenwatch/events.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "eigenwatch/report.hpp"
#include "made_scores.hpp"
#include "support/table.hpp"

namespace eigenwatch::test {
namespace {

constexpr Index healthy_rows = 2000;
constexpr Index recent_rows = 1000;

/// The deviation of the noise that `sensors` gives a channel.
double noise_of(Index channel) { return static_cast<double>(1 + channel % 3); }

struct Watched {
  Watched(Index channels, std::uint64_t seed, const FitOptions& options = {})
      : recent(sensors(healthy_rows + recent_rows, channels, seed)) {
    model = engine.fit(recent.slice(0, healthy_rows).stream(), options)[0].value();
    recent = recent.slice(healthy_rows, recent_rows);
  }

  void bias(Index channel, RowRange rows, double size) {
    for (Index r = rows.first; r < rows.end(); ++r) recent(r, channel) += size;
  }
  Scores score(const Stream& rows) const { return engine.score(model, rows)[0].value(); }
  std::vector<Event> events() const {
    return find_events(engine, model, recent.stream(), score(recent.stream()));
  }

  Engine engine{{.device = "cpu"}};
  Table recent;
  Model model;
};

const Event& event_at(const std::vector<Event>& events, Index row) {
  const auto holds = [&](const Event& e) { return e.rows.first <= row && row < e.rows.end(); };
  return events.at(std::ranges::find_if(events, holds) - events.begin());
}

TEST(Events, ABiasOnOneSensorNamesItFirstAndGivesItsSize) {
  for (const Index channels : {8, 16, 52}) {
    Index alarms = 0, named = 0, named_by_event = 0;
    std::vector<double> errors;
    for (Index channel = 0; channel < channels; ++channel) {
      Watched stream(channels, channel);
      const double size = (channel % 2 == 0 ? 8 : -8) * noise_of(channel);
      stream.bias(channel, {0, recent_rows}, size);
      const Scores scores = stream.score(stream.recent.stream());
      alarms += std::ranges::count(scores.alarm, 1);
      named += std::ranges::count(scores.top_channel, channel);
      for (const Event& event : stream.events()) {
        if (event.causes[0].channel == channel) named_by_event += event.rows.count;
        // A fault that alarms only now and then does so where the noise adds to it.
        if (event.rows.count >= 50) errors.push_back(std::abs(event.causes[0].size / size - 1));
      }
    }
    ASSERT_GE(std::ssize(errors), channels);
    std::printf("%ld channels: named in %ld of %ld alarms; the sizes of %zu events within %.1f%%\n",
                channels, named, alarms, errors.size(), 100 * std::ranges::max(errors));
    EXPECT_GE(100 * named, 95 * alarms);
    EXPECT_GE(100 * named_by_event, 95 * alarms);
    EXPECT_LT(std::ranges::max(errors), 0.15);
  }
}

TEST(Events, AreTheRunsOfAlarmsWithTheirPeaks) {
  Watched stream(6, 1, {.false_alarm_rate = 0.2});
  stream.bias(2, {0, 3}, 100);
  stream.bias(4, {900, 100}, 100);
  const Scores scores = stream.score(stream.recent.stream());
  std::vector<std::uint8_t> covered(recent_rows);
  Index last_end = -1;
  for (const Event& event : stream.events()) {
    EXPECT_GT(event.rows.first, std::exchange(last_end, event.rows.end()));
    EXPECT_EQ(event.peak_score, scores.score[event.peak_row]);
    for (Index r = event.rows.first; r < event.rows.end(); ++r) {
      covered[r] = 1;
      EXPECT_LE(scores.score[r], event.peak_score);
    }
    if (event.rows.count > 1) continue;
    EXPECT_EQ(event.causes[0].channel, scores.top_channel[event.peak_row]);
  }
  EXPECT_TRUE(std::ranges::equal(covered, scores.alarm));
  EXPECT_EQ(summarise(stream.model, scores).events, std::ssize(stream.events()));
}

TEST(Events, NameEveryChannelThatFails) {
  Watched stream(30, 2);
  stream.bias(3, {500, 50}, 30);
  stream.bias(9, {500, 50}, -30);
  const std::vector<Event> events = stream.events();
  const std::span<const Cause> causes = event_at(events, 520).responsible();
  ASSERT_EQ(causes.size(), 2);
  EXPECT_EQ(std::min(causes[0].channel, causes[1].channel), 3);
  EXPECT_EQ(std::max(causes[0].channel, causes[1].channel), 9);
}

TEST(Events, AFaultThatSwingsHasASpreadRatherThanASize) {
  Watched stream(12, 2);
  for (Index r = 500; r < 600; ++r) stream.recent(r, 3) += r % 2 == 0 ? 50 : -50;
  const Cause cause = event_at(stream.events(), 520).causes[0];
  EXPECT_NEAR(cause.size, 0, 1);
  EXPECT_NEAR(cause.spread, 50, 1);
}

TEST(Events, SurviveAReadingThatOverflows) {
  Watched stream(6, 3);
  stream.recent(500, 4) = 1e300;
  const std::vector<Event> events = stream.events();
  EXPECT_EQ(event_at(events, 500).causes[0].channel, 4);
}

TEST(Events, AndReportsDoNotDependOnTheSlices) {
  std::mt19937 random(4);
  Watched stream(7, 4);
  stream.bias(1, {100, 600}, 40);
  stream.bias(5, {800, 200}, 12);
  const Stream rows = stream.recent.stream();
  const std::vector<Event> whole = stream.events();
  StreamReport whole_report(stream.engine, stream.model, recent_rows, 1000);
  whole_report.add(rows, stream.score(rows));

  for (const Index longest : {3, 70, 400}) {
    EventFinder finder(stream.engine, stream.model);
    StreamReport report(stream.engine, stream.model, recent_rows, 1000);
    std::vector<Event> sliced;
    for (RowRange slice; slice.end() < recent_rows;) {
      slice = {slice.end(), std::min<Index>(1 + random() % longest, recent_rows - slice.end())};
      const Scores scores = stream.score(rows.slice(slice));
      std::ranges::move(finder.add(rows.slice(slice), scores), std::back_inserter(sliced));
      report.add(rows.slice(slice), scores);
    }
    if (const auto last = finder.finish()) sliced.push_back(*last);
    EXPECT_TRUE(std::ranges::equal(sliced, whole, [](const Event& a, const Event& b) {
      return a.rows.first == b.rows.first && a.peak_row == b.peak_row && a.causes == b.causes;
    }));
    EXPECT_EQ(report.section("pier"), whole_report.section("pier"));
  }
}

/// Of 2,000 rows, in which every `step`-th of each range alarms.
AlarmSummary summary_of(std::initializer_list<RowRange> ranges, Index step = 1) {
  Model model;
  model.channels.names = {"a"};
  std::vector<double> scores(2000);
  for (const RowRange range : ranges) {
    for (Index r = range.first; r < range.end(); r += step) scores[r] = 2;
  }
  return summarise(model, made_scores(scores, 1));
}

TEST(Alarms, AreSustainedWhenTheyAreDenseForLongEnough) {
  EXPECT_FALSE(summary_of({{100, 10}}).sustained);
  EXPECT_TRUE(summary_of({{100, 11}}).sustained);
  EXPECT_FALSE(summary_of({{0, 2000}}, 5).sustained);
  const AlarmSummary faint = summary_of({{50, 1}, {100, 901}, {1200, 1}}, 3);
  EXPECT_EQ(faint.sustained->first, 100);
  EXPECT_EQ(faint.sustained->count, 901);
  EXPECT_EQ(faint.longest_event, 1);
  EXPECT_GT(summary_of({{100, 11}}).severity(), summary_of({{0, 2000}}, 5).severity());
}

TEST(Alarms, AStretchBridgesAShortPauseButNotALongOne) {
  const AlarmSummary summary = summary_of({{100, 100}, {400, 100}, {530, 100}, {900, 20}});
  ASSERT_EQ(summary.sustained_count, 3);
  EXPECT_EQ(summary.first_sustained[0].count, 100);
  EXPECT_EQ(summary.first_sustained[2].first, 900);
  EXPECT_EQ(summary.sustained->first, 400);
  EXPECT_EQ(summary.sustained->count, 230);
}

}  // namespace
}  // namespace eigenwatch::test
