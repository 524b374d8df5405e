// Figures with one value per channel, and what else the page shows of a model.
#pragma once

#include <span>

#include "eigenwatch/model.hpp"
#include "report/json.hpp"

namespace eigenwatch::report {

/// Where a model has more channels than a page has room for, each run of neighbours is shown by the
/// value that lies furthest from 0.
class Profiles {
 public:
  Profiles(const Model& model, Index most_points);

  /// Null for no values.
  Json of(std::span<const double> values) const;
  /// Its method, channels, spectrum and signatures.
  Json describe_model() const;

 private:
  Index points() const { return (channels_ + stride_ - 1) / stride_; }
  Json signatures() const;

  const Model& model_;
  Index channels_;
  Index stride_;
};

}  // namespace eigenwatch::report
