// From decompositions to models: the steps that a first fit and an update share.
#pragma once

#include "methods/fastica.hpp"

namespace eigenwatch {

PcaOptions pca_options(const FitOptions& options);

/// A model without its sources, limits and history. Throws Error where the rows are too few.
Result<Model> draft(const FitOptions& options, const Pca& pca);

/// Adds the sources and their charts; `warm_start` and `samples` are as in separate().
void add_sources(Backend& backend, std::span<const Stream> streams,
                 const Results<Decomposition>& decompositions, const FitOptions& options,
                 const WarmStart& warm_start, std::span<const Rows> samples,
                 Results<Model>& models);

PerStatistic limits_of(const Model& model);
void set_limits(Model& model, const PerStatistic& limits);

}  // namespace eigenwatch
