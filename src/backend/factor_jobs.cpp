#include "backend/factor_jobs.hpp"

#include <algorithm>
#include <functional>

namespace eigenwatch {

void FactorJob::skip(Index rows, Precision precision) {
  if (sources != nullptr) sources += rows * rule->sources;
  if (fits != nullptr) fits += rows;
  if (residuals != nullptr)
    residuals =
        static_cast<std::byte*>(residuals) + rows * rule->channels() * bytes_per_value(precision);
}

FactorSums FactorSums::zeros(const FactorRule& rule) {
  const auto rows_of = [&](Index columns) { return std::vector<double>(rule.sources * columns); };
  return {0, 0, rows_of(1), rows_of(rule.sources), rows_of(rule.sources), rows_of(rule.channels())};
}

void FactorSums::merge(const FactorSums& other) {
  count += other.count;
  penalty += other.penalty;
  for (const auto sums : {&FactorSums::sources, &FactorSums::products, &FactorSums::covariances,
                          &FactorSums::cross}) {
    std::ranges::transform(this->*sums, other.*sums, (this->*sums).begin(), std::plus{});
  }
}

}  // namespace eigenwatch
