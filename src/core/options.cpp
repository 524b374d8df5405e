#include "eigenwatch/options.hpp"

#include <fmt/core.h>

#include <set>
#include <stdexcept>

#include "eigenwatch/update.hpp"

namespace eigenwatch {
namespace {

void validate_for_factors(const FitOptions& options) {
  if (options.components > max_signatures) {
    throw std::invalid_argument("this method takes at most " + std::to_string(max_signatures) +
                                " components");
  }
  if (options.variance)
    throw std::invalid_argument(
        "this method takes a count of components or auto, not a share of the variance");
  if (options.limits == LimitRule::textbook)
    throw std::invalid_argument("only pca and ica have textbook limits");
  if (options.method == Method::fa && !options.centre)
    throw std::invalid_argument("factor analysis needs centred channels");
}

void validate_preparation(const FitOptions& options) {
  if (options.lags < 0 || options.lags > max_lags)
    throw std::invalid_argument(fmt::format("the lags must be from 0 to {}", max_lags));
  if (options.smooth < 1 || options.smooth > max_smooth)
    throw std::invalid_argument(fmt::format("smoothing must span 1 to {} rows", max_smooth));
  const std::vector<std::string>& names = options.covariates;
  if (std::ssize(names) > max_covariates ||
      std::set(names.begin(), names.end()).size() < names.size())
    throw std::invalid_argument(
        fmt::format("give up to {} covariates, each of them once", max_covariates));
  if (options.limits == LimitRule::textbook && (options.smooth > 1 || options.allow_drift))
    throw std::invalid_argument("there are no textbook limits for smoothing or for drift");
  if (options.allow_drift && has_factors(options.method))
    throw std::invalid_argument("only pca and ica can allow for drift");
}

}  // namespace

void validate(const PcaOptions& options) {
  if (options.components.has_value() + options.variance.has_value() + options.auto_components > 1) {
    throw std::invalid_argument(
        "give either a count of components, or a share of the variance, or auto");
  }
  if (options.components && *options.components < 1) {
    throw std::invalid_argument("the count of components must be at least 1");
  }
  if (options.variance && !(*options.variance > 0 && *options.variance <= 1)) {
    throw std::invalid_argument("the share of the variance must be above 0 and at most 1");
  }
}

void validate(const IcaOptions& options) {
  validate(PcaOptions{options.components});
  validate(PcaOptions{options.leading});
  if (options.leading && !options.minor_only) {
    throw std::invalid_argument("a count of leading components applies only with minor_only");
  }
  if (!(options.tolerance > 0 && options.tolerance < 1)) {
    throw std::invalid_argument("the tolerance must be above 0 and below 1");
  }
  if (options.max_iterations < 1) throw std::invalid_argument("at least 1 iteration is needed");
}

void validate(const FitOptions& options) {
  validate(options.framing);
  validate_preparation(options);
  validate(IcaOptions{.tolerance = options.tolerance, .max_iterations = options.max_iterations});
  if (options.method == Method::ica && !options.centre) {
    throw std::invalid_argument("ICA needs centred channels");
  }
  validate(PcaOptions{options.components, options.variance, options.scale, options.centre,
                      options.auto_components});
  if (has_factors(options.method)) validate_for_factors(options);
  if (!(options.false_alarm_rate >= 1e-12 && options.false_alarm_rate <= 0.5)) {
    throw std::invalid_argument("the false-alarm rate must be from 1e-12 to 0.5; 0.01 means 1%");
  }
}

void validate(const UpdateOptions& options) {
  if (options.half_life && !(*options.half_life > 0)) {
    throw std::invalid_argument("the half-life must be above 0 rows");
  }
}

}  // namespace eigenwatch
