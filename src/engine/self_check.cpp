#include "engine/self_check.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "backend/cpu/cpu.hpp"
#include "core/precision.hpp"
#include "methods/rotation.hpp"
#include "monitor/apply.hpp"
#include "monitor/fit.hpp"
#include "monitor/wide_rule.hpp"

namespace eigenwatch {
namespace {

constexpr Index rows = 256;
constexpr double offset = 100;
constexpr double unbiased = rows / (rows - 1.0);

/// Orthogonal sequences of +1 and -1. The multiplier shuffles the rows, so that folds are alike.
double walsh(Index sequence, Index row) {
  return std::popcount(static_cast<unsigned>(sequence & (row * 37 % rows))) % 2 == 0 ? 1 : -1;
}

/// Each channel is its own sequence plus a shared one, so the covariance is (I + 11') * unbiased.
double deviation(Index row, Index channel) { return walsh(channel + 2, row) + walsh(1, row); }

/// White as they stand, and as far from Gaussian as can be.
double source(Index row, Index channel) { return walsh(channel + 1, row); }

/// One stream for each kernel: both precisions, three narrow widths and a wide one.
std::vector<Stream> known_fleet(double (*value)(Index row, Index channel)) {
  std::vector<Stream> fleet;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const Index channels : {5, 20, 40, 70}) {
      Matrix matrix = Matrix::uninitialised(precision, rows, channels);
      with_type(precision, [&]<class T>(T) {
        for (Index i = 0; i < rows * channels; ++i) {
          static_cast<T*>(matrix.values.data())[i] =
              static_cast<T>(offset + value(i / channels, i % channels));
        }
      });
      fleet.emplace_back(matrix);
    }
  }
  return fleet;
}

/// x' (I + 11')^-1 x, by the Sherman-Morrison formula.
double known_score(Index row, Index channels) {
  double sum = 0, squares = 0;
  for (Index c = 0; c < channels; ++c) {
    sum += deviation(row, c);
    squares += deviation(row, c) * deviation(row, c);
  }
  return (squares - sum * sum / static_cast<double>(channels + 1)) / unbiased;
}

void expect(const Stream& stream, const char* what, double got, double right) {
  if (std::abs(got - right) <= 1e-3 * right) return;
  throw Error(Status::device_error,
              fmt::format("the self-check on {} channels gave {} of {} in place of {}",
                          stream.channels(), what, got, right));
}

void check_monitoring(const OpenBackend& open) {
  const std::vector<Stream> fleet = known_fleet(deviation);
  const FitOptions options{.components = 1, .scale = false, .false_alarm_rate = 0.05};
  const Results<Model> on_cpu = fit_models(*cpu::open(fleet), fleet, options);
  const std::unique_ptr<Backend> backend = open(fleet);
  const Results<Model> models = fit_models(*backend, fleet, options);
  const Results<Scores> scores =
      score_streams(*backend, fleet, [&](Index s) -> const Model& { return on_cpu[s].value(); });

  for (std::size_t s = 0; s < fleet.size(); ++s) {
    const Index d = fleet[s].channels();
    const Model& model = models[s].value();
    expect(fleet[s], "a mean", model.pca.mean.back(), offset);
    expect(fleet[s], "a first eigenvalue", model.pca.eigenvalues.front(),
           static_cast<double>(d + 1) * unbiased);
    expect(fleet[s], "a last eigenvalue", model.pca.eigenvalues.back(), unbiased);
    expect(fleet[s], "a limit", model.limit, on_cpu[s].value().limit);
    for (Index row = 0; row < rows; ++row)
      expect(fleet[s], "a score", scores[s].value().score[row], known_score(row, d));
  }
}

/// From a start that mixes each pair of sources, two iterations find them all.
void check_fastica(const OpenBackend& open) {
  const std::vector<Stream> fleet = known_fleet(source);
  std::vector<Projection> whitenings(fleet.size());
  std::vector<IcaJob> jobs;
  for (Index s = 0; s < std::ssize(fleet); ++s) {
    const Index d = fleet[s].channels();
    Dense identity(d, d);
    for (Index k = 0; k < d; ++k) identity(k, k) = 1;
    Dense start = identity;
    for (Index k = 0; k + 1 < d; k += 2) {
      start(k, k) = start(k + 1, k + 1) = 0.96;
      start(k, k + 1) = 0.28;
      start(k + 1, k) = -0.28;
    }
    whitenings[s] = {std::vector(d, offset), identity.values, d, fleet[s].precision()};
    jobs.push_back({s, &whitenings[s], start.values});
  }
  const std::vector<IcaOutcome> outcomes =
      iterate(*open(fleet), jobs, {Contrast::logcosh, IcaForm::symmetric, 1e-4, 2});
  for (std::size_t s = 0; s < fleet.size(); ++s) {
    const Index d = fleet[s].channels();
    for (Index k = 0; k < d; ++k) {
      expect(fleet[s], "a source's weight", outcomes[s].rotation[k * d + k], 1);
    }
  }
}

/// A pass of mean-field ICA runs every kernel of the wide models.
void check_factors(const OpenBackend& open) {
  std::vector<Stream> fleet = known_fleet(deviation);
  std::erase_if(fleet, [](const Stream& stream) { return stream.channels() != 20; });
  const FitOptions options{.method = Method::mfica, .components = 2, .max_iterations = 1};
  const Results<Model> models = fit_models(*cpu::open(fleet), fleet, options);
  const auto run = [&](Backend& backend, Index s) {
    const Rows all{s, {0, rows}};
    const WideRule rule = wide_rule(models[s].value(), fleet[s].precision());
    std::vector<RowFit> fits(rows);
    const MarginalsJob marginals{all};
    const FactorJob pass{.rows = all, .rule = &rule.pass, .wants_sums = true, .fits = fits.data()};
    const FactorSums sums = backend.factor({&pass, 1}).front();
    return std::array{backend.marginals({&marginals, 1}).front().scatter.back(),
                      dot(sums.cross, sums.cross), dot(sums.covariances, sums.covariances),
                      std::abs(sums.penalty), fits.back().squares};
  };
  const std::unique_ptr<Backend> backend = open(fleet);
  for (Index s = 0; s < std::ssize(fleet); ++s) {
    const auto got = run(*backend, s), right = run(*cpu::open(fleet), s);
    for (std::size_t i = 0; i < got.size(); ++i)
      expect(fleet[s], "a sum over sources", got[i], right[i]);
  }
}

}  // namespace

void self_check(const OpenBackend& open) {
  check_monitoring(open);
  check_fastica(open);
  check_factors(open);
}

}  // namespace eigenwatch
