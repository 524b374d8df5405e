#include "backend/cuda/check.hpp"
#include "backend/cuda/panel_stacker.hpp"
#include "backend/cuda/steps.hpp"
#include "cuda/marginals.hpp"

namespace eigenwatch::cuda {

std::vector<Marginals> marginals_step(Lane& lane, BatchRows& rows,
                                      std::span<const MarginalsJob> jobs) {
  const Arena::Scope scope(lane.arena());
  std::vector<Marginals> totals;
  std::vector<Demand> demands;
  Index widest = 0;
  for (const MarginalsJob& job : jobs) {
    const Index channels = rows.view(job.rows.stream).channels;
    totals.emplace_back(channels);
    demands.push_back({job.rows});
    widest = std::max(widest, channels);
  }
  const double* const zeros = lane.upload(std::vector<double>(widest));

  rows.for_each_wave(demands, [&](Wave wave) {
    PanelStacker stacker;
    for (const auto& [job, first, view] : wave) {
      stacker.add_all({view.precision, Precision::float64, padded_width(view.channels)},
                      {view, {0, view.rows}, nullptr, zeros, job});
    }
    stacker.for_each_stack(lane, Gaps::zeroed, [&](const CentredStack& stack) {
      const Index width = stack.on_device().variant.width;
      const Index size = stack.on_device().count * width * marginal_rows;
      auto* const device = lane.arena().allocate<double>(size);
      check(sum_marginals(stack.on_device(), device, lane.stream()), "summing channels");
      const std::vector<double> results = lane.download(device, size);
      auto next = results.begin();
      for (const Panel& panel : stack.panels()) {
        const auto row = [&](MarginalRow kind) {
          return std::vector(next + kind * width, next + kind * width + panel.source.channels);
        };
        Marginals part;
        part.count = static_cast<Index>(next[count_row * width]);
        part.mean = row(mean_row);
        part.scatter = row(scatter_row);
        part.least = row(least_row);
        totals[panel.task].merge(part);
        next += marginal_rows * width;
      }
    });
  });
  return totals;
}

}  // namespace eigenwatch::cuda
