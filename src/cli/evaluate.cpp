#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/slicing.hpp"
#include "cli/text_table.hpp"
#include "eigenwatch/evaluation.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {
namespace {

struct StreamEvaluation {
  std::string name;
  Evaluation figures;
  std::vector<Index> event_rows = {};  ///< Each event's first and last, as the input numbers them.
  std::vector<std::string> event_times = {};
};

struct FleetEvaluation {
  std::vector<StreamEvaluation> streams;
  std::mutex pooling;
  Evaluator pooled;
};

class Evaluating final : public StreamWork {
 public:
  Evaluating(const Subject& subject, FleetEvaluation& fleet) : subject_(subject), fleet_(fleet) {}

  void take(const Slice& slice) override {
    const Index step = subject_.timeline.step;
    evaluator_.add(subject_.model, slice.scores,
                   subject_.labels->slice({slice.range.first * step, slice.range.count * step}));
  }

  Report finish() override {
    StreamEvaluation stream{subject_.input.name, evaluator_.result()};
    if (stream.figures.unlabelled_rows == subject_.rows) {
      throw Error(Status::bad_input, "its column of labels is empty; pass another to --labels");
    }
    for (const LabelledEvent& event : stream.figures.events) {
      stream.event_rows.insert(stream.event_rows.end(), {event.rows.first, event.rows.end() - 1});
    }
    if (subject_.timeline.times) stream.event_times = subject_.timeline.times_of(stream.event_rows);
    for (Index& row : stream.event_rows) row = subject_.timeline.number_of(row);

    const std::scoped_lock lock(fleet_.pooling);
    fleet_.pooled.pool(evaluator_);
    return [&streams = fleet_.streams, stream = std::move(stream)] { streams.push_back(stream); };
  }

 private:
  Subject subject_;
  FleetEvaluation& fleet_;
  Evaluator evaluator_;
};

nlohmann::ordered_json figures_as_json(const Evaluation& figures) {
  nlohmann::ordered_json object;
  object["false_alarm_rate"] = figures.false_alarm_rate();
  object["detection_rate"] = figures.detection_rate();
  object["precision"] = figures.precision();
  object["f1"] = figures.f1();
  object["auc"] = figures.auc;
  object["auc_error"] = figures.auc_error;
  object["healthy_rows"] = figures.healthy_rows;
  object["faulty_rows"] = figures.faulty_rows;
  object["false_alarms"] = figures.false_alarms;
  object["detections"] = figures.detections;
  object["unlabelled_rows"] = figures.unlabelled_rows;
  object["unscored_rows"] = figures.unscored_rows;
  object["labelled_events"] = figures.events.size();
  object["detected_events"] = figures.detected_events();
  object["mean_delay"] = figures.mean_delay();
  return object;
}

std::string evaluations_as_json(std::span<const StreamEvaluation> streams,
                                const Evaluation& pooled) {
  using Object = nlohmann::ordered_json;
  Object whole{{"streams", Object::array()}, {"pooled", figures_as_json(pooled)}};
  for (const auto& [name, figures, rows, times] : streams) {
    Object& stream = whole["streams"].emplace_back(Object{{"name", name}});
    stream.update(figures_as_json(figures));
    Object& events = stream["events"] = Object::array();
    for (std::size_t e = 0; e < figures.events.size(); ++e) {
      const std::optional<Index>& delay = figures.events[e].delay;
      Object& event = events.emplace_back();
      event["start"] = rows[2 * e];
      event["end"] = rows[2 * e + 1];
      event["delay"] = delay ? Object(*delay) : Object();
      if (times.empty()) continue;
      event["start_time"] = times[2 * e];
      event["end_time"] = times[2 * e + 1];
    }
  }
  // ASCII only, so that no control character reaches a terminal.
  return whole.dump(1, ' ', true, Object::error_handler_t::replace) + '\n';
}

/// The delay of each event, if there are few.
std::string list_delays(const Evaluation& figures) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> delays;
  for (const LabelledEvent& event : figures.events) {
    if (delays.size() == most_listed) return fmt::format("{},...", fmt::join(delays, ","));
    delays.push_back(event.delay ? std::to_string(*event.delay) : "missed");
  }
  return delays.empty() ? "-" : fmt::format("{}", fmt::join(delays, ","));
}

std::string evaluations_as_text(std::span<const StreamEvaluation> streams,
                                const Evaluation& pooled) {
  TextTable table({{"stream", false},
                   {"healthy"},
                   {"faulty"},
                   {"false_alarms"},
                   {"detection"},
                   {"f1"},
                   {"auc"},
                   {"events"},
                   {"mean_delay"},
                   {"delays", false}});
  const auto fixed = [](double value, int decimals) {
    return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
  };
  const auto add = [&](const std::string& name, const Evaluation& figures, std::string delays) {
    table.add({name, std::to_string(figures.healthy_rows), std::to_string(figures.faulty_rows),
               as_percent(figures.false_alarm_rate(), 2), as_percent(figures.detection_rate(), 2),
               fixed(figures.f1(), 3), fixed(figures.auc, 4),
               fmt::format("{}/{}", figures.detected_events(), figures.events.size()),
               fixed(figures.mean_delay(), 1), std::move(delays)});
  };
  for (const StreamEvaluation& stream : streams) {
    add(stream.name, stream.figures, list_delays(stream.figures));
  }
  if (streams.size() > 1) add("(pooled)", pooled, "-");
  return streams.empty() ? "" : table.text();
}

}  // namespace

void evaluate(const Settings& settings, Console& console) {
  FleetEvaluation fleet;
  Slicing(settings, console).run({.verb = "evaluating"}, [&](const Subject& subject) {
    return std::make_unique<Evaluating>(subject, fleet);
  });
  const auto describe = settings.json ? evaluations_as_json : evaluations_as_text;
  console.print(describe(fleet.streams, fleet.pooled.result()));
}

}  // namespace eigenwatch::cli
