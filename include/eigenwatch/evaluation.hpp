// Scores against labels: false alarms, detection, AUC and delay. Rows count as they are; no alarm
// is spread over the fault that it falls in.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// Consecutive rows that are labelled as faulty. Rows without a label do not end it.
struct LabelledEvent {
  RowRange rows;
  std::optional<Index> delay;  ///< The rows before its first alarm, if it has one.
};

/// A figure that the rows leave undefined is NaN.
struct Evaluation {
  Index healthy_rows = 0;  ///< With both a label and a score, like the next.
  Index faulty_rows = 0;
  Index unlabelled_rows = 0;
  Index unscored_rows = 0;  ///< With a label but no score.
  Index false_alarms = 0;
  Index detections = 0;
  /// The chance that a faulty row outscores a healthy one, with ties counting half. Pooled streams
  /// are compared by times_limit.
  double auc = 0;
  /// 0 up to half a million distinct scores. Beyond that, neighbours are tied to keep memory
  /// bounded, and the AUC may be off by this much.
  double auc_error = 0;
  std::vector<LabelledEvent> events;

  double false_alarm_rate() const;
  double detection_rate() const;
  double precision() const;
  double f1() const;
  Index detected_events() const;
  double mean_delay() const;  ///< Over the detected events.
};

namespace report {
class Ranks;
}

/// Takes a stream slice by slice, or pools whole streams. How they are sliced changes nothing.
class Evaluator {
 public:
  Evaluator();
  ~Evaluator();
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;

  /// `labels` is one channel in host memory, with a row for each of the input: 0 for healthy, above
  /// 0 for faulty, NaN for unknown. Throws Error for a negative label, which some mean as a fault
  /// and others as unknown.
  void add(const Model& model, const Scores& scores, const Stream& labels);
  /// Adds all that `stream` was given. Its events keep their own row numbers.
  void pool(const Evaluator& stream);
  Evaluation result();

 private:
  void add_faulty_row(Index row, bool alarm);

  Evaluation counts_;
  Index rows_ = 0;
  bool in_event_ = false;
  std::unique_ptr<report::Ranks> ranks_;
};

Evaluation evaluate(const Model& model, const Scores& scores, const Stream& labels);

}  // namespace eigenwatch
