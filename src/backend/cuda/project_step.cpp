#include "backend/cuda/projection_pass.hpp"
#include "backend/cuda/rule_table.hpp"
#include "backend/cuda/steps.hpp"

namespace eigenwatch::cuda {

void project_step(Lane& lane, BatchRows& rows, std::span<const ProjectJob> jobs) {
  const Arena::Scope scope(lane.arena());
  std::vector<RuleRequest> requests;
  std::vector<Demand> demands;
  for (const ProjectJob& job : jobs) {
    const Precision precision = rows.view(job.rows.stream).precision;
    requests.push_back({job.projection, nullptr, precision});
    demands.push_back({job.rows, 0, job.projection->outputs * bytes_per_value(precision)});
  }
  const std::vector<DeviceRule> rules = upload_rules(lane, requests, RuleUse::components);

  rows.for_each_wave(demands, [&](Wave wave) {
    Packing outputs;
    for (const Piece& piece : wave) outputs.add(piece.rows.rows, demands[piece.job].bytes_per_row);
    std::byte* const device = lane.arena().allocate(outputs.bytes());
    std::vector<ProjectionTask> tasks;
    for (std::size_t p = 0; p < wave.size(); ++p) {
      tasks.push_back({wave[p].rows, rules[wave[p].job], device + outputs.parts()[p].offset});
    }
    run_projections(lane, tasks);
    lane.download(outputs, device, [&](Index p, RowRange items, const std::byte* pinned) {
      unpack_items(pinned, {wave[p].first + items.first, items.count},
                   outputs.parts()[p].item_bytes, jobs[wave[p].job].output);
    });
  });
}

}  // namespace eigenwatch::cuda
