// Evaluation against its definitions. tests/cli/test_evaluate.py compares it with scikit-learn.
#include "eigenwatch/evaluation.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "eigenwatch/result.hpp"
#include "made_scores.hpp"
#include "report/ranks.hpp"

namespace eigenwatch::test {
namespace {

Stream as_labels(std::span<const double> labels) {
  return row_major(labels.data(), std::ssize(labels), 1);
}

double auc_over_all_pairs(const std::vector<double>& scores, const std::vector<double>& labels) {
  double won = 0, pairs = 0;
  for (std::size_t f = 0; f < scores.size(); ++f) {
    for (std::size_t h = 0; h < scores.size(); ++h) {
      if (labels[f] == 0 || labels[h] != 0) continue;
      won += scores[f] > scores[h] ? 1 : scores[f] == scores[h] ? 0.5 : 0;
      ++pairs;
    }
  }
  return won / pairs;
}

TEST(Evaluation, CountsRowsAsTheyAre) {
  const std::vector<double> scores{0, 2, 0, NAN, 0, 3, 0, 0, 0, 5, 4};
  const std::vector<double> labels{0, 0, 1, 1, NAN, 7, 0, 1, 0, NAN, 1};
  const Evaluation result = evaluate({}, made_scores(scores, 1), as_labels(labels));
  EXPECT_EQ(result.false_alarm_rate(), 1.0 / 4);
  EXPECT_EQ(result.detection_rate(), 2.0 / 4);
  EXPECT_EQ(result.f1(), 4.0 / 7);
  EXPECT_EQ(result.auc, 11.0 / 16);
  EXPECT_EQ(result.unlabelled_rows, 2);
  EXPECT_EQ(result.unscored_rows, 1);
  ASSERT_EQ(result.events.size(), 3);
  EXPECT_EQ(result.events[0].rows.count, 4);
  EXPECT_EQ(result.events[0].delay, 3);
  EXPECT_EQ(result.events[1].delay, std::nullopt);
  EXPECT_EQ(result.mean_delay(), 1.5);
}

TEST(Evaluation, LeavesUndefinedWhatOneKindOfRowCannotShow) {
  const std::vector<double> zeros(3);
  const Evaluation result = evaluate({}, made_scores(zeros, 1), as_labels(zeros));
  EXPECT_EQ(result.false_alarm_rate(), 0);
  for (const double figure : {result.detection_rate(), result.f1(), result.auc}) {
    EXPECT_TRUE(std::isnan(figure));
  }
  EXPECT_THROW(evaluate({}, made_scores(zeros, 1), as_labels(std::vector{0.0, -1.0, 0.0})), Error);
  EXPECT_THROW(evaluate({}, made_scores(zeros, 1), as_labels(std::vector{0.0})),
               std::invalid_argument);
}

TEST(Evaluation, TheAucHasMidRanksHoweverTheRowsAreSliced) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    std::vector<double> scores{0, 0}, labels{0, 1};
    for (Index r = 0; r < 200; ++r) {
      labels.push_back(random() % 3 == 0 ? 1 : 0);
      scores.push_back(static_cast<double>(random() % (2 + 10 * round)) + labels.back() - 5);
    }
    Evaluator sliced;
    for (std::size_t first = 0, count = 0; first < scores.size(); first += count) {
      count = std::min<std::size_t>(random() % 40, scores.size() - first);
      sliced.add({}, made_scores(std::span(scores).subspan(first, count), 3),
                 as_labels(std::span(labels).subspan(first, count)));
    }
    const Evaluation whole = evaluate({}, made_scores(scores, 3), as_labels(labels));
    EXPECT_DOUBLE_EQ(sliced.result().auc, auc_over_all_pairs(scores, labels));
    EXPECT_EQ(sliced.result().events.size(), whole.events.size());
    EXPECT_EQ(sliced.result().detected_events(), whole.detected_events());
  }
}

TEST(Evaluation, PoolsStreamsByTheirOwnLimitsAndOrigins) {
  const std::vector<double> labels{0, 1};
  Model likelihood;
  likelihood.score_origin = -100;
  Evaluator small, negative, pooled;
  small.add({}, made_scores(std::vector{0.5, 1.5}, 1), as_labels(labels));
  negative.add(likelihood, made_scores(std::vector{-92.0, -88.0}, -90), as_labels(labels));
  pooled.pool(small);
  pooled.pool(negative);
  EXPECT_EQ(pooled.result().auc, 1);
  EXPECT_EQ(pooled.result().detected_events(), 2);
}

TEST(Evaluation, BoundedRanksStayWithinTheirStatedErrorInAnyOrder) {
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<double> scores, labels;
  for (Index r = 0; r < 3000; ++r) {
    labels.push_back(r % 4 == 0 ? 1 : 0);
    scores.push_back(normal(random) + labels.back());
  }
  report::Ranks forwards(200), backwards(200);
  for (std::size_t r = 0; r < scores.size(); ++r) {
    forwards.add(scores[r], labels[r] > 0);
    backwards.add(scores.rbegin()[r], labels.rbegin()[r] > 0);
  }
  const auto [auc, error] = forwards.auc();
  EXPECT_EQ(auc, backwards.auc().value);
  EXPECT_NEAR(auc, auc_over_all_pairs(scores, labels), error);
  EXPECT_GT(error, 0);
  EXPECT_LT(error, 0.02);
}

}  // namespace
}  // namespace eigenwatch::test
