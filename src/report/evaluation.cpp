#include "eigenwatch/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "eigenwatch/alarms.hpp"
#include "eigenwatch/result.hpp"
#include "report/ranks.hpp"

namespace eigenwatch {
namespace {

double ratio_of(Index part, Index whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : NAN;
}

/// A window or a cycle is faulty if any of its samples is.
double label_of(const Values& labels, RowRange samples) {
  double label = NAN;
  for (Index i = samples.first; i < samples.end(); ++i) {
    if (labels[i] < 0) {
      throw Error(Status::bad_input,
                  fmt::format("a label is {0}, but 0 means healthy and above 0 faulty; if it means "
                              "unknown, pass --missing {0} or make it NaN",
                              labels[i]));
    }
    if (labels[i] > label || std::isnan(label)) label = labels[i];
  }
  return label;
}

}  // namespace

double Evaluation::false_alarm_rate() const { return ratio_of(false_alarms, healthy_rows); }
double Evaluation::detection_rate() const { return ratio_of(detections, faulty_rows); }
double Evaluation::precision() const { return ratio_of(detections, detections + false_alarms); }

double Evaluation::f1() const {
  return ratio_of(2 * detections, detections + false_alarms + faulty_rows);
}

Index Evaluation::detected_events() const {
  return std::ranges::count_if(events, [](const auto& event) { return event.delay.has_value(); });
}

double Evaluation::mean_delay() const {
  Index delays = 0;
  for (const LabelledEvent& event : events) delays += event.delay.value_or(0);
  return ratio_of(delays, detected_events());
}

Evaluator::Evaluator() : ranks_(std::make_unique<report::Ranks>()) {}
Evaluator::~Evaluator() = default;
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;

void Evaluator::add(const Model& model, const Scores& scores, const Stream& labels) {
  const Index rows = scores.score.size();
  const Index step = samples_per_row(model.options.framing);
  if (labels.channels() != 1 || labels.rows() / step != rows) {
    throw std::invalid_argument("there must be one label for each row that was scored");
  }
  Values values(labels.precision(), labels.rows());
  labels.read({0, labels.rows()}, values.data());

  for (Index r = 0; r < rows; ++r) {
    const double label = label_of(values, {r * step, step});
    if (std::isnan(label)) {
      ++counts_.unlabelled_rows;
      continue;
    }
    const bool faulty = label > 0;
    const bool alarm = scores.alarm[r] != 0;
    if (faulty) add_faulty_row(rows_ + r, alarm);
    in_event_ = faulty;
    if (std::isnan(scores.score[r])) {
      ++counts_.unscored_rows;
      continue;
    }
    ++(faulty ? counts_.faulty_rows : counts_.healthy_rows);
    (faulty ? counts_.detections : counts_.false_alarms) += alarm;
    ranks_->add(times_limit(model, scores.score[r], scores.limit), faulty);
  }
  rows_ += rows;
}

void Evaluator::add_faulty_row(Index row, bool alarm) {
  if (!in_event_) counts_.events.push_back({{row, 0}, std::nullopt});
  LabelledEvent& event = counts_.events.back();
  event.rows.count = row + 1 - event.rows.first;
  if (alarm && !event.delay) event.delay = row - event.rows.first;
}

void Evaluator::pool(const Evaluator& stream) {
  if (&stream == this) throw std::invalid_argument("an evaluator cannot be pooled with itself");
  for (const auto count :
       {&Evaluation::healthy_rows, &Evaluation::faulty_rows, &Evaluation::unlabelled_rows,
        &Evaluation::unscored_rows, &Evaluation::false_alarms, &Evaluation::detections}) {
    counts_.*count += stream.counts_.*count;
  }
  std::ranges::copy(stream.counts_.events, std::back_inserter(counts_.events));
  in_event_ = false;
  ranks_->add(*stream.ranks_);
}

Evaluation Evaluator::result() {
  Evaluation result = counts_;
  const auto [auc, error] = ranks_->auc();
  result.auc = auc;
  result.auc_error = error;
  return result;
}

Evaluation evaluate(const Model& model, const Scores& scores, const Stream& labels) {
  Evaluator evaluator;
  evaluator.add(model, scores, labels);
  return evaluator.result();
}

}  // namespace eigenwatch
