#include "monitor/score_rule.hpp"

#include <cmath>

#include "core/precision.hpp"
#include "methods/dense.hpp"
#include "methods/projections.hpp"
#include "monitor/widen.hpp"

namespace eigenwatch {

std::vector<FixedChannel> fixed_channels(const Pca& pca, Precision input) {
  // The same reading differs by a rounding when it is stored in the other precision.
  const double rounding = 2 * epsilon(std::min(input, pca.input_precision));
  std::vector<FixedChannel> fixed;
  fixed.reserve(pca.constant_channels.size());
  for (const auto& [channel, value, jitter] : pca.constant_channels) {
    const double tolerance = rounding * std::abs(value) + 16 * jitter;
    fixed.push_back({static_cast<std::int32_t>(channel), value, tolerance});
  }
  return fixed;
}

ScoreRule score_rule(const Pca& pca, const Charts& charts, Precision input) {
  const Index d = pca.channels();
  ScoreRule rule{.leading = pca.n_components, .variances = floored_eigenvalues(pca, input)};
  rule.whitening = whitening_projection(pca, rule.variances);
  if (!charts.rotation.empty()) {
    const Index count = rule.whitening.outputs;
    rule.whitening.weights =
        (Dense(count, count, charts.rotation) * Dense(count, d, std::move(rule.whitening.weights)))
            .values;
    rule.variances = charts.variances;
  }

  rule.blame_scale.assign(d, 0.0);
  for (Index k = 0; k < rule.whitening.outputs; ++k) {
    const double* weights = &rule.whitening.weights[k * d];
    for (Index c = 0; c < d; ++c) rule.blame_scale[c] += weights[c] * weights[c];
  }
  for (double& scale : rule.blame_scale) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;

  rule.fixed = fixed_channels(pca, input);
  return rule;
}

ScoreRule score_rule(const Model& model, Precision input) {
  if (!model.drift.empty()) {
    Model widened{
        .pca = model.pca, .charts = model.charts, .limit = model.limit, .drift = model.drift};
    widen_for_drift(widened);
    return score_rule(widened, input);
  }
  ScoreRule rule = score_rule(model.pca, model.charts, input);
  rule.limit = model.limit;
  return rule;
}

}  // namespace eigenwatch
