// Identities that hold for any data, on shapes and layouts drawn from a seed.
#include <rapidcheck.h>

#include <numeric>

#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

EIGENWATCH_ON_EACH_DEVICE(Properties);

Table any_table() {
  const auto within = [](Index low, Index high) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high));
  };
  const Index channels = within(1, 72);
  return sensors(2 * channels + within(10, 300), channels, within(0, 1000));
}

Stream in_any_form(const Table& table) {
  return table.stream(
      *rc::gen::element(Precision::float32, Precision::float64),
      *rc::gen::element(Layout::row_major, Layout::column_major, Layout::padded_rows));
}

TEST_P(Properties, TrainingScoresSumToTheirDegreesOfFreedom) {
  EXPECT_TRUE(rc::check([&] {
    const Stream stream = in_any_form(any_table());
    const std::vector<double> scores =
        to_vector(score(fit(stream, {.limits = LimitRule::textbook}), stream).score);
    const auto right = static_cast<double>(stream.channels() * (stream.rows() - 1));
    RC_ASSERT(near({std::accumulate(scores.begin(), scores.end(), 0.0)}, {right}, 0, 1e-4));
  }));
}

TEST_P(Properties, TheScoreIgnoresEachChannelsUnitOffsetAndPosition) {
  EXPECT_TRUE(rc::check([&] {
    const Table table = any_table();
    const Table changed(table.rows, table.columns, [&](Index r, Index c) {
      return (table(r, table.columns - 1 - c) - 7) * (c % 2 == 0 ? -1e3 : 1e-4);
    });
    const Stream first = in_any_form(table), second = in_any_form(changed);
    const Scores a = score(fit(first), first), b = score(fit(second), second);
    RC_ASSERT(near(to_vector(a.score), to_vector(b.score), 1e-3, 1e-3));
    RC_ASSERT(near({a.limit}, {b.limit}, 0, 1e-3));
  }));
}

}  // namespace
}  // namespace eigenwatch::test
