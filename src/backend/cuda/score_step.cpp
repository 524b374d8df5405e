#include "backend/cuda/projection_pass.hpp"
#include "backend/cuda/rule_table.hpp"
#include "backend/cuda/steps.hpp"

namespace eigenwatch::cuda {
namespace {

/// The outputs of a job: first its statistics, then these.
enum Column { top_channel_column = statistic_count, alarm_column, column_count };

Index value_bytes(Index column, Precision precision) {
  if (column == alarm_column) return sizeof(std::uint8_t);
  return column == top_channel_column ? Index{sizeof(std::int32_t)} : bytes_per_value(precision);
}

void* output_of(const ScoreJob& job, Index column) {
  if (column == alarm_column) return job.alarm;
  return column == top_channel_column ? job.top_channel : job.statistics[column];
}

void score_wave(Lane& lane, Wave wave, std::span<const ScoreJob> jobs,
                std::span<const DeviceRule> rules) {
  // Column by column and without padding, so that the wave's alarms form one array.
  Packing outputs;
  for (int column = 0; column < column_count; ++column) {
    for (const Piece& piece : wave) {
      const Index bytes = value_bytes(column, piece.rows.precision);
      outputs.add(piece.rows.rows, bytes, bytes);
    }
  }
  std::byte* const device = lane.arena().allocate(outputs.bytes());

  const Index pieces = std::ssize(wave);
  std::vector<ProjectionTask> tasks;
  for (Index p = 0; p < pieces; ++p) {
    const auto at = [&](int column) {
      return device + outputs.parts()[column * pieces + p].offset;
    };
    ProjectionTask task{.rows = wave[p].rows,
                        .rule = rules[wave[p].job],
                        .alarm = reinterpret_cast<std::uint8_t*>(at(alarm_column)),
                        .top_channel = reinterpret_cast<std::int32_t*>(at(top_channel_column))};
    for (int s = 0; s < statistic_count; ++s) task.statistics[s] = at(s);
    tasks.push_back(task);
  }
  run_projections(lane, tasks);
  blame_alarms(lane, tasks);

  lane.download(outputs, device, [&](Index part, RowRange items, const std::byte* pinned) {
    const Piece& piece = wave[part % pieces];
    unpack_items(pinned, {piece.first + items.first, items.count}, outputs.parts()[part].item_bytes,
                 output_of(jobs[piece.job], part / pieces));
  });
}

}  // namespace

void score_step(Lane& lane, BatchRows& rows, std::span<const ScoreJob> jobs) {
  const Arena::Scope scope(lane.arena());
  std::vector<RuleRequest> requests;
  std::vector<Demand> demands;
  for (const ScoreJob& job : jobs) {
    const Precision precision = rows.view(job.rows.stream).precision;
    requests.push_back({&job.rule->whitening, job.rule, precision});
    demands.push_back({job.rows, 0, column_count * bytes_per_value(precision)});
  }
  const std::vector<DeviceRule> rules = upload_rules(lane, requests, RuleUse::verdicts);
  rows.for_each_wave(demands, [&](Wave wave) { score_wave(lane, wave, jobs, rules); });
}

}  // namespace eigenwatch::cuda
