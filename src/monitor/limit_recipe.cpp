#include "monitor/limit_recipe.hpp"

#include <algorithm>
#include <cmath>

namespace eigenwatch {

std::vector<double> tails_to_read(double rate, double rows) {
  constexpr double least_tail_rows = 4;
  const double rarest = std::min(least_tail_rows / rows, 0.25);
  if (rate >= rarest) return {rate};
  return {rarest, std::min(8 * rarest, 0.5)};
}

double value_at_rate(double rate, std::span<const double> tails, std::span<const double> values) {
  if (tails.size() == 1) return values[0];
  // Along an exponential tail.
  return values[0] +
         (values[0] - values[1]) * std::log(tails[0] / rate) / std::log(tails[1] / tails[0]);
}

double median_of_finite(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace eigenwatch
