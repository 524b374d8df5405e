#include "monitor/cross_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "monitor/ica_charts.hpp"
#include "monitor/limit_recipe.hpp"
#include "monitor/score_rule.hpp"
#include "monitor/textbook_limits.hpp"

namespace eigenwatch {
namespace {

/// One part of a stream, and the model of all its other parts.
struct Fold {
  Moments others;
  EigenJob problem;  // Not posed where the others are too few.
  ScoreRule rule;
  PerStatistic inflation{NAN, NAN, NAN, NAN};
};

struct Calibration : CrossFitJob {
  ScoreRule rule;
  std::array<Fold, fold_count> refits;
  std::vector<double> tails;
};

void prepare(Calibration& job) {
  const Pca& pca = job.model->pca;
  const FitOptions& options = job.model->options;
  job.rule = score_rule(pca, job.model->charts, pca.input_precision);

  job.tails = tails_to_read(options.false_alarm_rate, job.calibration.complete);

  for (Index f = 0; f < fold_count; ++f) {
    Fold& fold = job.refits[f];
    for (Index other = 0; other < fold_count; ++other) {
      if (other != f) fold.others.merge(job.folds[other]);
    }
    if (fold.others.count > std::ssize(pca.eigenvalues) + 1) {
      fold.problem = pose_eigenproblem(pca, fold.others, options.centre);
    }
  }
}

void refit_folds(Backend& backend, std::vector<Calibration>& calibrations) {
  std::vector<EigenJob> problems;
  std::vector<std::pair<const Calibration*, Fold*>> posed;
  for (Calibration& calibration : calibrations) {
    for (Fold& fold : calibration.refits) {
      if (fold.problem.scatter == nullptr) continue;
      problems.push_back(std::move(fold.problem));
      posed.emplace_back(&calibration, &fold);
    }
  }
  const std::vector<Spectrum> spectra = backend.eigen(problems);
  parallel_for(std::ssize(posed), [&](Index p) {
    if (spectra[p].values.empty() || spectra[p].values.front() <= 0) return;
    const auto [calibration, fold] = posed[p];
    const Model& model = *calibration->model;
    Pca pca = model.pca;
    adopt_spectrum(pca, fold->others, spectra[p], calibration->products);
    fold->rule = score_rule(pca, realigned(model.charts, model.pca, pca), pca.input_precision);
  });
}

bool has_model(const Fold& fold) { return fold.rule.whitening.outputs > 0; }

PerStatistic calibrated_limits(const Calibration& calibration,
                               std::span<const PerStatistic> tail_values) {
  const double rate = calibration.model->options.false_alarm_rate;
  const std::vector<double>& tails = calibration.tails;
  PerStatistic limits{};
  bool uncertain = tails.size() > 1;
  for (int kind = 0; kind < statistic_count; ++kind) {
    std::vector<double> values, ratios;
    for (const PerStatistic& tail : tail_values) values.push_back(tail[kind]);
    for (const Fold& fold : calibration.refits) ratios.push_back(fold.inflation[kind]);
    const double quantile = value_at_rate(rate, tails, values);
    const double inflation = median_of_finite(ratios);
    if (quantile != 0 && !std::isfinite(quantile * inflation)) uncertain = true;
    if (std::isfinite(quantile)) limits[kind] = quantile * std::fmax(inflation, 1.0) * tie_margin;
  }
  if (uncertain) {  // The rows cannot show that the limit is any lower than the textbook's.
    const PerStatistic textbook = textbook_limits(*calibration.model);
    for (int kind = 0; kind < statistic_count; ++kind)
      limits[kind] = std::max(limits[kind], textbook[kind]);
  }
  return limits;
}

/// Scores every calibration row twice, in and out of sample; returns the in-sample tail values.
std::vector<std::vector<PerStatistic>> compare_folds(Backend& backend,
                                                     std::vector<Calibration>& calibrations) {
  std::vector<QuantileJob> jobs;
  for (const Calibration& job : calibrations) {
    const auto& [rows, folds, complete] = job.calibration;
    QuantileJob in_sample{rows, &job.rule};
    for (const RowRange& fold : folds)
      in_sample.quantiles.push_back({fold, comparison_probability});
    for (const double tail : job.tails) in_sample.quantiles.push_back({rows.range, 1 - tail});
    jobs.push_back(std::move(in_sample));
    for (Index f = 0; f < fold_count; ++f) {
      if (!has_model(job.refits[f])) continue;
      jobs.push_back({{rows.stream, folds[f]},
                      &job.refits[f].rule,
                      {{{0, folds[f].count}, comparison_probability}}});
    }
  }
  const auto answers = backend.quantiles(jobs);

  std::vector<std::vector<PerStatistic>> tail_values;
  auto answer = answers.begin();
  for (Calibration& calibration : calibrations) {
    const std::vector<PerStatistic>& in_sample = *answer++;
    tail_values.emplace_back(in_sample.begin() + fold_count, in_sample.end());
    for (Index f = 0; f < fold_count; ++f) {
      if (!has_model(calibration.refits[f])) continue;
      const PerStatistic& out_of_sample = (answer++)->front();
      for (int kind = 0; kind < statistic_count; ++kind) {
        calibration.refits[f].inflation[kind] = out_of_sample[kind] / in_sample[f][kind];
      }
    }
  }
  return tail_values;
}

}  // namespace

Index least_cross_fit_rows(Index channels) {
  // Each fold's model needs two rows more than channels, and each fold two rows of its own.
  return std::max(2 * fold_count,
                  ((channels + 2) * fold_count + fold_count - 2) / (fold_count - 1));
}

std::vector<PerStatistic> cross_fit_limits(Backend& backend, std::span<const CrossFitJob> jobs) {
  std::vector<Calibration> calibrations(jobs.size());
  parallel_for(std::ssize(jobs), [&](Index j) {
    calibrations[j] = {jobs[j]};
    prepare(calibrations[j]);
  });
  refit_folds(backend, calibrations);
  const auto tail_values = compare_folds(backend, calibrations);

  std::vector<PerStatistic> limits(jobs.size());
  parallel_for(std::ssize(jobs),
               [&](Index j) { limits[j] = calibrated_limits(calibrations[j], tail_values[j]); });
  return limits;
}

}  // namespace eigenwatch
