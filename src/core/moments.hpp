// The count, mean and centred cross-products of some rows. They merge exactly, which is what
// makes chunks, threads, devices and cross-fitting one mechanism.
#pragma once

#include <span>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

struct Moments {
  Index count = 0;
  std::vector<double> mean;
  /// The sum of (x - mean)(x - mean)', as a full symmetric matrix.
  std::vector<double> scatter;

  Moments() = default;
  explicit Moments(Index channels) : mean(channels), scatter(channels * channels) {}

  Index channels() const { return static_cast<Index>(mean.size()); }
  /// Adds rows that these moments have not seen. A constant channel stays exactly constant.
  void merge(const Moments& other);
  /// The same for rows of these total weights, in place of the counts, which it leaves alone.
  void merge_weighted(double own_weight, const Moments& other, double other_weight);
};

/// Of at least one part.
Moments merged(std::span<const Moments> parts);

}  // namespace eigenwatch
