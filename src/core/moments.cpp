#include "core/moments.hpp"

namespace eigenwatch {

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const Index d = channels();
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  const double weight = share * static_cast<double>(count);
  for (Index i = 0; i < d; ++i) {
    const double step = other.mean[i] - mean[i];
    for (Index j = 0; j < d; ++j) {
      scatter[i * d + j] += other.scatter[i * d + j] + step * (other.mean[j] - mean[j]) * weight;
    }
  }
  for (Index i = 0; i < d; ++i) mean[i] += (other.mean[i] - mean[i]) * share;
  count += other.count;
}

Moments merged(std::span<const Moments> parts) {
  Moments total = parts.front();
  for (const Moments& part : parts.subspan(1)) total.merge(part);
  return total;
}

}  // namespace eigenwatch
