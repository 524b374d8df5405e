#include "monitor/widen.hpp"

#include "backend/cpu/eigen.hpp"
#include "core/precision.hpp"
#include "methods/follow.hpp"
#include "methods/pca.hpp"
#include "monitor/ica_charts.hpp"

namespace eigenwatch {
namespace {

/// `extra(i, j)` is a covariance in the channels' own units.
void widen(Model& model, const std::function<double(Index, Index)>& extra) {
  const Pca former = model.pca;
  const Index d = former.channels();
  const Dense loadings = loadings_of(former, 0, std::ssize(former.eigenvalues));
  Dense covariance = loadings.transposed() * loadings.scaled_rows(former.eigenvalues, 1);
  for (Index i = 0; i < d; ++i) {
    for (Index j = 0; j < d; ++j)
      covariance(i, j) += extra(i, j) / former.scale[i] / former.scale[j];
  }
  EigenJob problem{covariance.values.data(), std::vector<double>(d, 1.0)};
  for (const ConstantChannel& constant : former.constant_channels)
    problem.weights[constant.channel] = 0;
  Moments centre;
  centre.mean = former.mean;
  adopt_spectrum(model.pca, centre, cpu::solve(problem), Precision::float64);
  model.pca.eigenvalue_floor = std::max(model.pca.eigenvalue_floor, former.eigenvalue_floor);
  model.charts = realigned(model.charts, former, model.pca);
}

}  // namespace

void widen_for_drift(Model& model) {
  if (model.drift.empty()) return;
  const Index sensors = std::ssize(model.drift);
  // A level moves all of a sensor's lags at once, so its steps are watched as closely as before.
  widen(model, [&](Index i, Index j) {
    return i % sensors == j % sensors ? std::pow(model.drift[i % sensors], 2) : 0;
  });
  model.drift.clear();
}

void widen_for_rounding(Model& model, std::span<const double> steps) {
  const auto error = [&](Index column) { return steps[column % std::ssize(steps)] / 2; };
  // The largest error and not the usual one, since the limit has no room for another direction.
  if (model.is_wide()) {
    for (Index c = 0; c < model.factors.channels(); ++c) {
      if (model.factors.noise[c] > 0) model.factors.noise[c] += std::pow(error(c), 2);
    }
    model.rounding.assign(steps.begin(), steps.end());
  } else {
    widen(model, [&](Index i, Index j) { return i == j ? std::pow(error(i), 2) : 0; });
  }
  for (ConstantChannel& constant : model.pca.constant_channels)
    constant.jitter += error(constant.channel) / 15;  // Its tolerance is 16 times this.
}

}  // namespace eigenwatch
