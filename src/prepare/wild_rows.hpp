// A few wild training rows can hold most of a channel's variance, and so hide its later faults.
#pragma once

#include "eigenwatch/model.hpp"
#include "prepare/bounds.hpp"

namespace eigenwatch {

/// Bounds on weights' (row - mean): on one channel, or on what the others leave unexplained of it.
struct Fence {
  Index column = 0;
  std::vector<double> mean;  ///< Empty for the channel itself, as are the weights.
  std::vector<double> weights;
  Bounds bounds;

  double value_of(std::span<const double> row) const;
};

struct WildRows {
  std::vector<Fence> fences;  ///< Most harmed first.
  /// A column whose far rows are too many to be wild, where there is one.
  std::optional<Index> regime;
};

/// From the rows that the model keeps. Only rows that add half again to a variance count as wild:
/// a heavy tail that does less belongs in the limit. Clean rows cost a glance at 256 of them.
/// `share_left_out` is that of the rows that were found wild before.
WildRows find_wild_rows(const Model& model, double share_left_out);

/// Rows beyond a fence become gaps.
Stream without_wild_rows(const Stream& stream, std::vector<Fence> fences);

}  // namespace eigenwatch
