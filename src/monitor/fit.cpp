#include "monitor/fit.hpp"

#include <fmt/core.h>

#include "core/isolation.hpp"
#include "methods/pca.hpp"
#include "methods/standardise.hpp"
#include "monitor/cross_fit.hpp"
#include "monitor/score_rule.hpp"
#include "monitor/textbook_limits.hpp"

namespace eigenwatch {
namespace {

/// Keeps the limit above zero where nearly every training row scores zero.
constexpr double least_limit = 1e-9;
/// With fewer rows per channel, the minor components are mostly sampling noise.
constexpr Index ample_rows_per_channel = 5;

void require_rows(const Pca& pca, LimitRule rule) {
  const Index channels = std::ssize(pca.eigenvalues);
  const Index needed = rule == LimitRule::cross_fit ? least_cross_fit_rows(channels) : channels + 2;
  if (pca.rows >= needed) return;
  throw Error(Status::too_few_rows,
              fmt::format("alarm limits for {} varying channels need at least {} complete rows, "
                          "and there are {}; give more rows or fewer channels",
                          channels, needed, pca.rows));
}

Result<Model> assemble(const Stream& stream, const FitOptions& options, Pca pca,
                       const PerStatistic& limits) {
  std::vector<std::string> notes = training_notes(pca, stream);
  const Index channels = std::ssize(pca.eigenvalues);
  if (pca.rows < ample_rows_per_channel * channels) {
    notes.push_back(fmt::format("{} rows are few for {} channels, so the limit is uncertain",
                                pca.rows, channels));
  }
  Result<Model> result = Model{.name = stream.name(),
                               .channels = stream.channel_names(),
                               .options = options,
                               .pca = std::move(pca),
                               .limit = std::max(limits[score_statistic], least_limit),
                               .statistic_limits = {{"t2", limits[leading_statistic]},
                                                    {"spe", limits[spe_statistic]},
                                                    {"minor", limits[minor_statistic]}}};
  result.notes = std::move(notes);
  return result;
}

}  // namespace

Results<Model> fit_models(Backend& backend, std::span<const Stream> streams,
                          const FitOptions& options) {
  const bool cross_fit = options.limits == LimitRule::cross_fit;
  Results<Decomposition> decompositions = decompose(
      backend, streams, {options.components, options.variance, options.scale, options.centre},
      cross_fit ? fold_count : 1);
  for_each_isolated(decompositions, surviving(decompositions),
                    [&](Index s) { require_rows(decompositions[s].value().pca, options.limits); });

  std::vector<PerStatistic> limits(streams.size());
  if (cross_fit) limits = cross_fit_limits(backend, streams, decompositions, options);

  Results<Model> models(streams.size());
  parallel_for(std::ssize(streams), [&](Index s) {
    if (!decompositions[s].ok()) {
      models[s] = decompositions[s].error();
      return;
    }
    Pca& pca = decompositions[s].value().pca;
    if (!cross_fit) {
      limits[s] =
          textbook_limits(pca, score_rule(pca, pca.input_precision), options.false_alarm_rate);
    }
    models[s] = assemble(streams[s], options, std::move(pca), limits[s]);
  });
  return models;
}

}  // namespace eigenwatch
