#include "monitor/assemble.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/isolation.hpp"
#include "monitor/cross_fit.hpp"
#include "monitor/ica_charts.hpp"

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

}  // namespace

PcaOptions pca_options(const FitOptions& options) {
  return {options.components, options.variance, options.scale, options.centre,
          options.auto_components};
}

Result<Model> draft(const FitOptions& options, const Pca& pca) {
  require_rows(pca, options.limits);
  Result<Model> model = Model{.options = options, .pca = pca};
  const Index channels = std::ssize(pca.eigenvalues);
  if (pca.rows < ample_rows_per_channel * channels) {
    model.notes.push_back(fmt::format("{} rows are few for {} channels, so the limit is uncertain",
                                      pca.rows, channels));
  }
  return model;
}

void add_sources(Backend& backend, std::span<const Stream> streams,
                 const Results<Decomposition>& decompositions, const FitOptions& options,
                 const WarmStart& warm_start, std::span<const Rows> samples,
                 Results<Model>& models) {
  const IcaOptions ica_options{.components = options.components,
                               .contrast = options.contrast,
                               .form = options.form,
                               .tolerance = options.tolerance,
                               .max_iterations = options.max_iterations,
                               .seed = options.seed};
  // A count or a share of the variance limits the sources to the leading components.
  const Span span =
      options.components || options.variance || options.auto_components ? Span::leading : Span::all;
  Results<Separation> separations =
      separate(backend, streams, decompositions, span, ica_options, warm_start, samples);
  std::vector<Charts> charts = ica_charts(backend, decompositions, separations);
  for_each_isolated(models, surviving(models), [&](Index s) {
    models[s].value().ica = std::move(separations[s].value().ica);
    models[s].value().charts = std::move(charts[s]);
    std::ranges::move(separations[s].notes, std::back_inserter(models[s].notes));
  });
}

PerStatistic limits_of(const Model& model) {
  PerStatistic limits{model.limit};
  std::ranges::transform(model.statistic_limits, limits.begin() + 1, &StatisticLimit::limit);
  return limits;
}

void set_limits(Model& model, const PerStatistic& limits) {
  const double least = model.score_origin + least_limit * (1 + 1e3 * std::abs(model.score_origin));
  model.limit = std::max(limits[score_statistic], least);
  model.statistic_limits.clear();
  for (const std::string& name : statistic_names(model.options.method)) {
    model.statistic_limits.push_back({name, limits[model.statistic_limits.size() + 1]});
  }
}

}  // namespace eigenwatch
