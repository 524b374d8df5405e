#include "backend/jobs.hpp"

namespace eigenwatch {

std::vector<double> Projection::rounding_offsets(Precision precision) const {
  std::vector<double> offsets = bias;
  offsets.resize(outputs);
  if (precision == Precision::float64) return offsets;
  for (Index c = 0; c < channels(); ++c) {
    const double error = static_cast<float>(mean[c]) - mean[c];
    for (Index k = 0; k < outputs; ++k) offsets[k] += weights[k * channels() + c] * error;
  }
  return offsets;
}

}  // namespace eigenwatch
