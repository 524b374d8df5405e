#include "report/profiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/words.hpp"

namespace eigenwatch::report {
namespace {

constexpr Index most_signatures = 6;
constexpr Index least_eigenvalues = 200;

/// What one component adds to a column, in deviations of that column where it was scaled.
double weight_of(const Model& model, Index component, Index column) {
  if (has_factors(model.options.method)) {
    return model.factors.signatures[component * model.factors.channels() + column];
  }
  if (model.options.method != Method::ica) return model.pca.loading(component, column);
  return model.ica.mixing[column * model.ica.n_components + component] / model.pca.scale[column];
}

/// On the sensors of the row itself, whose columns come before those of its lags.
std::vector<double> signature_of(const Model& model, Index component) {
  std::vector<double> weights(model.channels.names.size(), NAN);
  for (Index column = 0; const Index sensor : model.sensors()) {
    weights[sensor] = weight_of(model, component, column++);
  }
  return weights;
}

double total_variance(const Pca& pca) {
  const auto known =
      pca.is_wide() ? pca.eigenvalues.begin() + pca.n_components : pca.eigenvalues.end();
  return std::accumulate(pca.eigenvalues.begin(), known, 0.0) +
         std::accumulate(pca.unexplained.begin(), pca.unexplained.end(), 0.0);
}

}  // namespace

Profiles::Profiles(const Model& model, Index most_points)
    : model_(model),
      channels_(std::ssize(model.channels.names)),
      stride_((channels_ + most_points - 1) / most_points) {}

Json Profiles::of(std::span<const double> values) const {
  if (values.empty()) return {};
  return Json::array(indices(points()), [&](Index point) {
    const auto run =
        values.subspan(point * stride_, std::min(stride_, channels_ - point * stride_));
    return Json(
        std::ranges::max(run, {}, [](double value) { return std::fmax(std::abs(value), -1); }), 3);
  });
}

Json Profiles::signatures() const {
  return Json::array(indices(std::min(model_.n_components(), most_signatures)),
                     [&](Index component) { return of(signature_of(model_, component)); });
}

Json Profiles::describe_model() const {
  const std::vector<double>& eigenvalues = model_.pca.eigenvalues;
  const Index kept = model_.n_components();
  const Index shown = std::min(std::ssize(eigenvalues), std::max(least_eigenvalues, 2 * kept));
  const auto name = [&](Index point) { return model_.channels.names[point * stride_]; };
  return Json::object({{"name", model_.name},
                       {"method", io::word_for(model_.options.method)},
                       {"rows", model_.pca.rows},
                       {"lags", model_.options.lags},
                       {"smooth", model_.options.smooth},
                       {"covariates", Json::array(model_.options.covariates)},
                       {"channels", channels_},
                       {"channelStride", stride_},
                       {"names", Json::array(indices(points()), name)},
                       {"components", kept},
                       {"eigenvalues", Json::array(std::span(eigenvalues).first(shown))},
                       {"eigenvalueCount", std::ssize(eigenvalues)},
                       {"variance", total_variance(model_.pca)},
                       {"signatures", signatures()}});
}

}  // namespace eigenwatch::report
