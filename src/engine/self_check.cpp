#include "engine/self_check.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "backend/cpu/cpu.hpp"
#include "core/precision.hpp"
#include "monitor/apply.hpp"
#include "monitor/fit.hpp"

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

Stream known_stream(Precision precision, Index channels) {
  Matrix matrix = Matrix::uninitialised(precision, rows, channels);
  with_type(precision, [&]<class T>(T) {
    for (Index i = 0; i < rows * channels; ++i) {
      static_cast<T*>(matrix.values.data())[i] =
          static_cast<T>(offset + deviation(i / channels, i % channels));
    }
  });
  return matrix;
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

}  // namespace

void self_check(const OpenBackend& open) {
  std::vector<Stream> fleet;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const Index channels : {5, 20, 40, 70}) fleet.push_back(known_stream(precision, channels));
  }
  const FitOptions options{.components = 1, .scale = false, .false_alarm_rate = 0.05};
  const Results<Model> on_cpu = fit_models(*cpu::open(fleet), fleet, options);
  const std::unique_ptr<Backend> backend = open(fleet);
  const Results<Model> models = fit_models(*backend, fleet, options);
  const Results<Scores> scores =
      score_streams(*backend, fleet, [&](Index s) -> const Model& { return on_cpu[s].value(); });

  for (std::size_t s = 0; s < fleet.size(); ++s) {
    const Index d = fleet[s].channels();
    const auto expect = [&](const char* what, double got, double right) {
      if (std::abs(got - right) <= 1e-3 * right) return;
      throw Error(Status::device_error,
                  fmt::format("the self-check on {} channels gave {} of {} in place of {}", d, what,
                              got, right));
    };
    const Model& model = models[s].value();
    expect("a mean", model.pca.mean.back(), offset);
    expect("a first eigenvalue", model.pca.eigenvalues.front(),
           static_cast<double>(d + 1) * unbiased);
    expect("a last eigenvalue", model.pca.eigenvalues.back(), unbiased);
    expect("a limit", model.limit, on_cpu[s].value().limit);
    for (Index row = 0; row < rows; ++row)
      expect("a score", scores[s].value().score[row], known_score(row, d));
  }
}

}  // namespace eigenwatch
