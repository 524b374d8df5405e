// The steps of Backend, each on a lane whose device is current.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/batch_rows.hpp"
#include "backend/cuda/lane.hpp"

namespace eigenwatch::cuda {

std::vector<Moments> moments_step(Lane& lane, BatchRows& rows, std::span<const MomentsJob> jobs);
std::vector<Spectrum> eigen_step(Lane& lane, std::span<const EigenJob> jobs);
void project_step(Lane& lane, BatchRows& rows, std::span<const ProjectJob> jobs);
void score_step(Lane& lane, BatchRows& rows, std::span<const ScoreJob> jobs);
std::vector<std::vector<PerStatistic>> quantiles_step(Lane& lane, BatchRows& rows,
                                                      std::span<const QuantileJob> jobs);
std::vector<Marginals> marginals_step(Lane& lane, BatchRows& rows,
                                      std::span<const MarginalsJob> jobs);
std::vector<FactorSums> factor_step(Lane& lane, BatchRows& rows, std::span<const FactorJob> jobs);
std::unique_ptr<IcaBatch> whiten_step(Lane& lane, BatchRows& rows, std::span<const IcaJob> jobs,
                                      const IcaSettings& settings);

}  // namespace eigenwatch::cuda
