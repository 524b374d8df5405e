#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/demo/files.hpp"
#include "cli/text_table.hpp"
#include "eigenwatch/alarms.hpp"

namespace eigenwatch::cli {
namespace {

/// A false alarm just before the damage may be taken for its start.
constexpr Index most_rows_early = 12;

/// The findings come from the scores alone, as those of `score` and `report` do.
std::string verdicts(const Scenario& scenario, const Results<Model>& models,
                     const Results<Scores>& scores) {
  const auto place = [&](Index row, Index channel) {
    const std::string time = scenario.recent_times.times_of({&row, 1})[0];
    return fmt::format("{}  {}", time.empty() ? fmt::format("cycle {:3}", row) : time,
                       scenario.channels[channel]);
  };
  TextTable table({{scenario.asset_noun, false},
                   {"alarms"},
                   {"damage found", false},
                   {"the truth", false},
                   {"", false}});
  Index damaged = 0, detected = 0, located = 0, false_findings = 0;
  for (std::size_t a = 0; a < scenario.assets.size(); ++a) {
    const AlarmSummary alarms = summarise(models[a].value(), scores[a].value());
    const std::optional<RowRange>& found = alarms.sustained;
    const std::optional<Scenario::Truth>& truth = scenario.assets[a].damage;
    table.add({scenario.assets[a].name, as_percent(alarms.share()),
               found ? place(found->first, *alarms.top_channel) : "-",
               truth ? place(truth->row, truth->channel) : "healthy", truth ? truth->remark : ""});
    const bool rightly = found && truth && found->first >= truth->row - most_rows_early;
    damaged += truth.has_value();
    detected += rightly;
    located +=
        rightly && std::abs(*alarms.top_channel - truth->channel) <= scenario.channel_tolerance;
    false_findings += found && !rightly;
  }
  return table.text() +
         fmt::format("\nFound {} of {} damaged {}s, {} at the right {}. False findings: {}.\n",
                     detected, damaged, scenario.asset_noun, located, scenario.channel_noun,
                     false_findings);
}

}  // namespace

void demo(const Settings& settings, Console& console) {
  const Engine engine(settings.engine);
  const Scenario scenario =
      (settings.engines ? engine_scenario : bridge_scenario)(settings.fit.seed);
  std::vector<Stream> healthy;
  std::vector<Stream> recent;
  for (const Scenario::Asset& asset : scenario.assets) {
    healthy.push_back(
        Stream(asset.healthy).named(asset.name).with_channel_names(scenario.channels));
    recent.emplace_back(asset.recent);
  }

  const Results<Model> models = engine.fit(healthy, scenario.options);
  const Results<Scores> scores = engine.score(models, recent);

  console.print(
      fmt::format("{}, on {}.\nOne healthy row in a hundred alarms, so only sustained alarms count "
                  "as damage.\n\n",
                  scenario.introduction, scores[0].device));
  console.print(verdicts(scenario, models, scores));
  if (!settings.output.empty())
    console.print(write_demo_files(settings, console, scenario, models));
}

}  // namespace eigenwatch::cli
