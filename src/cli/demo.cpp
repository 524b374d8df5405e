#include <fmt/format.h>

#include <map>

#include "cli/commands.hpp"
#include "cli/csv.hpp"
#include "cli/fleet_summary.hpp"
#include "cli/folders.hpp"
#include "cli/model_folder.hpp"
#include "cli/staging.hpp"
#include "core/parallel.hpp"
#include "io/model_bytes.hpp"
#include "io/strings.hpp"
#include "simulate/bridges.hpp"

namespace eigenwatch::cli {
namespace {

using simulate::Bridge;
using simulate::rows_per_day;

constexpr Index first_recent_hour = simulate::healthy_days * rows_per_day;
/// One healthy hour in a hundred alarms, so it takes many within a day to call it damage.
constexpr Index sustained_alarms = 12;

struct Finding {
  Index row;  // Where the alarms became sustained.
  Index gauge;
};

/// Sees only the scores.
std::optional<Finding> find_damage(const Scores& scores) {
  for (Index row = 0; row < scores.alarm.size(); ++row) {
    const Index first = std::max<Index>(row + 1 - rows_per_day, 0);
    if (std::count(&scores.alarm[first], &scores.alarm[row] + 1, 1) < sustained_alarms) continue;
    std::map<Index, Index> blame;
    for (Index r = first; r <= row; ++r) blame[scores.top_channel[r]] += scores.alarm[r];
    const auto less_blamed = [](const auto& a, const auto& b) { return a.second < b.second; };
    return Finding{row, std::max_element(blame.begin(), blame.end(), less_blamed)->first};
  }
  return std::nullopt;
}

std::string verdicts(const std::vector<Bridge>& fleet, const Results<Scores>& scores) {
  const std::vector<std::string> gauges = simulate::gauge_names();
  const auto event = [&](Index row, Index gauge) {
    return fmt::format("{}  {}", simulate::time_of(first_recent_hour + row), gauges[gauge]);
  };
  const auto line = [](const auto&... cells) {
    return fmt::format("{:9}  {:>6}  {:27}  {}\n", cells...);
  };

  std::string text = line("bridge", "alarms", "damage found", "the truth");
  Index damaged = 0, detected = 0, located = 0, false_findings = 0;
  for (std::size_t b = 0; b < fleet.size(); ++b) {
    const Array<std::uint8_t>& alarm = scores[b].value().alarm;
    const auto found = find_damage(scores[b].value());
    const auto& truth = fleet[b].damage;
    text += line(
        fleet[b].name,
        fmt::format("{:.1f}%", 100.0 * std::count(alarm.begin(), alarm.end(), 1) / alarm.size()),
        found ? event(found->row, found->gauge) : "-",
        truth ? fmt::format("{:27}  {:.1f}% less stiff",
                            event(truth->day * rows_per_day, truth->gauge),
                            100 * truth->stiffness_lost)
              : "healthy");
    const bool rightly = found && truth && found->row >= truth->day * rows_per_day;
    damaged += truth.has_value();
    detected += rightly;
    located += rightly && found->gauge == truth->gauge;
    false_findings += found && !rightly;
  }
  return text +
         fmt::format(
             "\nFound {} of {} damaged bridges, {} at the right sensor. False findings: {}.\n",
             detected, damaged, located, false_findings);
}

void write_csv(const Staging& staging, const std::filesystem::path& path, Table table,
               Index first_hour) {
  table.numbered = false;
  table.timeline.times = [first_hour](RowRange range) {
    std::vector<std::string> times(range.count);
    for (Index r = 0; r < range.count; ++r)
      times[r] = simulate::time_of(first_hour + range.first + r);
    return times;
  };
  const auto file = staging.begin(path);
  const Sink sink = [&](std::string_view text) { file->write(text); };
  write_header(table, sink);
  write_rows(table, sink);
  file->publish(IfExists::overwrite);
}

void write_models(const Staging& staging, const std::filesystem::path& folder,
                  const Results<Model>& models, IfExists if_exists) {
  for (const Result<Model>& result : models) {
    const std::filesystem::path file = model_file(folder, result.value().name);
    // The same demo twice is no loss of a baseline.
    if (if_exists == IfExists::refuse && std::filesystem::exists(file)) {
      Model stored = load(file);
      stored.annotations.clear();
      if (stored == result.value()) continue;
      throw model_exists(file, "--overwrite to replace it");
    }
    const auto staged = staging.begin(file);
    staged->write(io::model_bytes(result.value()));
    staged->sync();
    staged->publish(if_exists);
  }
}

/// Returns how to repeat the run.
std::string write_files(const Settings& settings, Console& console,
                        const std::vector<Bridge>& fleet, const Results<Model>& models) {
  const std::filesystem::path& folder = settings.output;
  for (const char* name : {"healthy", "recent", "models"}) make_folder(folder / name);
  const Staging staging(folder);
  write_models(staging, folder / "models", models, settings.if_exists);
  const std::vector<std::string> gauges = simulate::gauge_names();
  Settings next = settings;
  next.inputs.resize(fleet.size());
  parallel_for(std::ssize(fleet), [&](Index b) {
    const Bridge& bridge = fleet[b];
    next.inputs[b] = file_for(folder / "recent", bridge.name, ".csv");
    write_csv(staging, file_for(folder / "healthy", bridge.name, ".csv"),
              table_of(bridge.healthy, gauges), 0);
    write_csv(staging, next.inputs[b], table_of(bridge.recent, gauges), first_recent_hour);
  });

  next.models = folder / "models";
  FleetSummary unused;
  next.output = folder / "scores";
  write_scores(next, console, unused);
  next.output = folder / "report.html";
  write_report(next, console, unused);
  return fmt::format(
      "\nOpen {} in a browser. The data, models and scores lie beside it.\n"
      "To repeat the run there:\n"
      "  eigenwatch fit healthy --each -o models --overwrite\n"
      "  eigenwatch score models recent --each -o scores\n"
      "  eigenwatch report models recent --each -o report.html\n",
      io::printable(next.output.native()));
}

}  // namespace

void demo(const Settings& settings, Console& console) {
  const Engine engine(settings.engine);
  const std::vector<Bridge> fleet = simulate::simulate_bridges(settings.fit.seed);
  const std::vector<std::string> gauges = simulate::gauge_names();
  std::vector<Stream> healthy;
  std::vector<Stream> recent;
  for (const Bridge& bridge : fleet) {
    healthy.push_back(Stream(bridge.healthy).named(bridge.name).with_channel_names(gauges));
    recent.emplace_back(bridge.recent);
  }

  const Results<Model> models = engine.fit(healthy);
  const Results<Scores> scores = engine.score(models, recent);

  console.print(fmt::format(
      "{} simulated bridges, each with {} strain gauges that follow temperature and traffic.\n"
      "Learnt from {} healthy days, then watched for {} more, hour by hour, on {}.\n"
      "Damage is called once {} of the last {} hours are in alarm.\n\n",
      fleet.size(), gauges.size(), simulate::healthy_days, simulate::recent_days, scores[0].device,
      sustained_alarms, rows_per_day));
  console.print(verdicts(fleet, scores));
  if (!settings.output.empty()) console.print(write_files(settings, console, fleet, models));
}

}  // namespace eigenwatch::cli
