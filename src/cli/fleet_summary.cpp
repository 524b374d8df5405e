#include "cli/fleet_summary.hpp"

#include "cli/text_table.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {

StreamSummary describe_alarms(const Subject& subject, const AlarmSummary& alarms) {
  StreamSummary summary{subject.input.name, alarms, "-", "-"};
  if (alarms.top_channel) summary.top_channel = subject.model.channels.names[*alarms.top_channel];
  if (!alarms.sustained) return summary;
  const Index row = alarms.sustained->first;
  const std::string time = subject.timeline.times_of({&row, 1})[0];
  summary.timed = !time.empty();
  summary.sustained_since = summary.timed ? time : std::to_string(subject.timeline.number_of(row));
  return summary;
}

void FleetSummary::put_worst_first() {
  std::ranges::stable_sort(streams_, std::greater(),
                           [](const StreamSummary& stream) { return stream.alarms.severity(); });
}

void FleetSummary::print_table(Console& console) {
  constexpr Index most_on_a_screen = 20;
  if (streams_.empty()) return;
  put_worst_first();
  const Index count = std::ssize(streams_);
  const Index shown = Console::prints_to_terminal() ? std::min(count, most_on_a_screen) : count;
  TextTable table({{"stream", false},
                   {"rows"},
                   {"alarms"},
                   {"share"},
                   {"events"},
                   {"longest"},
                   {"top_channel", false},
                   {"sustained_from", false}});
  for (const StreamSummary& stream : std::span(streams_).first(shown)) {
    const AlarmSummary& alarms = stream.alarms;
    table.add({stream.name, std::to_string(alarms.rows), std::to_string(alarms.alarms),
               as_percent(alarms.share()), std::to_string(alarms.events),
               std::to_string(alarms.longest_event), stream.top_channel, stream.sustained_since});
  }
  console.print(table.text());
  if (shown < count) console.print("and " + io::counted(count - shown, "more stream") + '\n');
}

void FleetSummary::conclude(Console& console) {
  constexpr Index most_named = 3;
  if (streams_.empty()) return;
  put_worst_first();
  AlarmSummary all;
  Index sustained = 0;
  for (const StreamSummary& stream : streams_) {
    all.rows += stream.alarms.rows;
    all.unscored_rows += stream.alarms.unscored_rows;
    all.alarms += stream.alarms.alarms;
    all.events += stream.alarms.events;
    sustained += stream.alarms.sustained.has_value();
  }
  console.conclude(fmt::format("{} of {} in alarm ({}), in {}; sustained alarms in {} of {}",
                               all.alarms, io::counted(all.rows - all.unscored_rows, "row"),
                               as_percent(all.share()), io::counted(all.events, "event"), sustained,
                               io::counted(streams_.size(), "stream")));
  for (const StreamSummary& stream : std::span(streams_).first(std::min(sustained, most_named))) {
    console.conclude(fmt::format(
        "{}: sustained from {}{}, {} channel {}", stream.name, stream.timed ? "" : "row ",
        stream.sustained_since,
        stream.alarms.top_has_majority ? "mostly on" : "on several channels, most often on",
        io::cited(stream.top_channel)));
  }
}

}  // namespace eigenwatch::cli
