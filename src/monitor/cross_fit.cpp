#include "monitor/cross_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/isolation.hpp"
#include "core/sample.hpp"
#include "monitor/ica_charts.hpp"
#include "monitor/score_rule.hpp"
#include "monitor/textbook_limits.hpp"

namespace eigenwatch {
namespace {

/// Folds are compared at a quantile that each has the rows to estimate.
constexpr double comparison_probability = 0.9;
/// With fewer rows than this above it, a quantile is extrapolated from lower ones.
constexpr double least_tail_rows = 4;
/// Coarse readings give tied scores, which rounding must not tip over their own quantile.
constexpr double tie_margin = 1.001;

/// How many of a stream's rows to calibrate on, where `complete_rows` of them have no gap.
Index sample_size(Index rows, Index complete_rows, Index channels, double false_alarm_rate) {
  constexpr double least_rows = 4096;
  constexpr double rows_above_limit = 40;  // Sets the rate to within about a sixth.
  constexpr double most_values = 1 << 23;
  // A long stream can afford more, since its sample is still a small part of one pass.
  const double affordable = std::min(static_cast<double>(rows) / 32, 65536.0);
  const double wanted = std::max(rows_above_limit / false_alarm_rate, affordable) *
                        static_cast<double>(rows) / static_cast<double>(complete_rows);
  const double size =
      std::max(least_rows, std::min(wanted, most_values / static_cast<double>(channels)));
  return std::min(rows, static_cast<Index>(size));
}

/// One part of a stream, and the model of all its other parts.
struct Fold {
  RowRange rows;  // Within the calibration rows.
  Moments others;
  EigenJob problem;  // Not posed where the others are too few.
  ScoreRule rule;
  PerStatistic inflation{NAN, NAN, NAN, NAN};
};

struct Calibration {
  const Decomposition* whole = nullptr;
  const Model* model = nullptr;
  Rows rows;                  // The stream itself, or its sample.
  std::vector<Index> sample;  // Empty where every row is used.
  ScoreRule rule;
  std::array<Fold, fold_count> folds;
  /// The tail shares at which the in-sample scores are read: the rate, or two to extrapolate from.
  std::vector<double> tails;
};

void prepare(Calibration& calibration, const Stream& stream) {
  const Pca& pca = calibration.model->pca;
  const FitOptions& options = calibration.model->options;
  const Index size = sample_size(stream.rows(), pca.rows, pca.channels(), options.false_alarm_rate);
  if (size < stream.rows()) calibration.sample = sample_rows(stream.rows(), size);
  calibration.rows.range = {0, size};
  calibration.rule = score_rule(pca, calibration.model->charts, pca.input_precision);

  const double complete = static_cast<double>(size) * pca.rows / stream.rows();
  const double rarest = std::min(least_tail_rows / complete, 0.25);
  calibration.tails = {options.false_alarm_rate};
  if (options.false_alarm_rate < rarest) calibration.tails = {rarest, std::min(8 * rarest, 0.5)};

  const auto position = [&](Index row) -> Index {
    const auto& sample = calibration.sample;
    return sample.empty() ? row : std::ranges::lower_bound(sample, row) - sample.begin();
  };
  for (Index f = 0; f < fold_count; ++f) {
    Fold& fold = calibration.folds[f];
    const RowRange part = part_of(stream.rows(), f, fold_count);
    fold.rows = {position(part.first), position(part.end()) - position(part.first)};
    for (Index other = 0; other < fold_count; ++other) {
      if (other != f) fold.others.merge(calibration.whole->parts[other]);
    }
    if (fold.others.count > std::ssize(pca.eigenvalues) + 1) {
      fold.problem = pose_eigenproblem(pca, fold.others, options.centre);
    }
  }
}

void draw_samples(Backend& backend, std::vector<Calibration>& calibrations) {
  std::vector<SampleJob> jobs;
  std::vector<Calibration*> sampled;
  for (Calibration& calibration : calibrations) {
    if (calibration.sample.empty()) continue;
    jobs.push_back({calibration.rows.stream, std::move(calibration.sample)});
    sampled.push_back(&calibration);
  }
  const std::vector<Index> numbers = backend.sample(jobs);
  for (std::size_t j = 0; j < jobs.size(); ++j) sampled[j]->rows.stream = numbers[j];
}

void refit_folds(Backend& backend, std::vector<Calibration>& calibrations) {
  std::vector<EigenJob> problems;
  std::vector<std::pair<const Calibration*, Fold*>> posed;
  for (Calibration& calibration : calibrations) {
    for (Fold& fold : calibration.folds) {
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
    adopt_spectrum(pca, fold->others, spectra[p], calibration->whole->products);
    fold->rule = score_rule(pca, realigned(model.charts, model.pca, pca), pca.input_precision);
  });
}

bool has_model(const Fold& fold) { return fold.rule.whitening.outputs > 0; }

/// The median over the folds that could be compared, and at least 1.
double median_inflation(const Calibration& calibration, int kind) {
  std::vector<double> ratios;
  for (const Fold& fold : calibration.folds) {
    if (std::isfinite(fold.inflation[kind])) ratios.push_back(fold.inflation[kind]);
  }
  if (ratios.empty()) return NAN;
  std::ranges::sort(ratios);
  return std::max(1.0, (ratios[ratios.size() / 2] + ratios[(ratios.size() - 1) / 2]) / 2);
}

PerStatistic limits_of(const Calibration& calibration, std::span<const PerStatistic> tail_values) {
  const double rate = calibration.model->options.false_alarm_rate;
  const std::vector<double>& tails = calibration.tails;
  const bool extrapolated = tails.size() > 1;
  PerStatistic limits{};
  bool uncertain = extrapolated;
  for (int kind = 0; kind < statistic_count; ++kind) {
    double quantile = tail_values[0][kind];
    if (extrapolated) {  // Along an exponential tail.
      quantile += (quantile - tail_values[1][kind]) * std::log(tails[0] / rate) /
                  std::log(tails[1] / tails[0]);
    }
    const double inflation = median_inflation(calibration, kind);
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
  for (const Calibration& calibration : calibrations) {
    QuantileJob in_sample{calibration.rows, &calibration.rule};
    for (const Fold& fold : calibration.folds)
      in_sample.quantiles.push_back({fold.rows, comparison_probability});
    for (const double tail : calibration.tails)
      in_sample.quantiles.push_back({calibration.rows.range, 1 - tail});
    jobs.push_back(std::move(in_sample));
    for (const Fold& fold : calibration.folds) {
      if (!has_model(fold)) continue;
      jobs.push_back({{calibration.rows.stream, fold.rows},
                      &fold.rule,
                      {{{0, fold.rows.count}, comparison_probability}}});
    }
  }
  const auto answers = backend.quantiles(jobs);

  std::vector<std::vector<PerStatistic>> tail_values;
  auto answer = answers.begin();
  for (Calibration& calibration : calibrations) {
    const std::vector<PerStatistic>& in_sample = *answer++;
    tail_values.emplace_back(in_sample.begin() + fold_count, in_sample.end());
    for (Index f = 0; f < fold_count; ++f) {
      if (!has_model(calibration.folds[f])) continue;
      const PerStatistic& out_of_sample = (answer++)->front();
      for (int kind = 0; kind < statistic_count; ++kind) {
        calibration.folds[f].inflation[kind] = out_of_sample[kind] / in_sample[f][kind];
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

std::vector<PerStatistic> cross_fit_limits(Backend& backend, std::span<const Stream> streams,
                                           const Results<Decomposition>& decompositions,
                                           const Results<Model>& models) {
  const std::vector<Index> chosen = surviving(models);
  std::vector<Calibration> calibrations(chosen.size());
  parallel_for(std::ssize(chosen), [&](Index i) {
    calibrations[i].whole = &decompositions[chosen[i]].value();
    calibrations[i].model = &models[chosen[i]].value();
    calibrations[i].rows.stream = chosen[i];
    prepare(calibrations[i], streams[chosen[i]]);
  });
  refit_folds(backend, calibrations);
  draw_samples(backend, calibrations);
  const auto tail_values = compare_folds(backend, calibrations);

  std::vector<PerStatistic> limits(streams.size());
  parallel_for(std::ssize(chosen),
               [&](Index i) { limits[chosen[i]] = limits_of(calibrations[i], tail_values[i]); });
  return limits;
}

}  // namespace eigenwatch
