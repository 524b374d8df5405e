// FastICA: whiten some principal components, then rotate them until they are least Gaussian.
#pragma once

#include <functional>

#include "eigenwatch/ica.hpp"
#include "methods/dense.hpp"
#include "methods/pca.hpp"

namespace eigenwatch {

struct Separation {
  Ica ica;
  /// From the whitened principal components to the sources, in the order of `ica`.
  Dense rotation;
};

/// The earlier result from which stream s starts, or null.
using WarmStart = std::function<const Ica*(Index s)>;

/// Which of a decomposition's components are separated, up to the options' count.
enum class Span { all, leading, minor };

/// A stream whose decomposition failed keeps that failure. With `samples`, one per stream, the
/// rotation is sought on those in place of the streams.
Results<Separation> separate(Backend& backend, std::span<const Stream> streams,
                             const Results<Decomposition>& decompositions, Span span,
                             const IcaOptions& options, const WarmStart& warm_start,
                             std::span<const Rows> samples = {});

Results<Ica> fastica(Backend& backend, std::span<const Stream> streams, const IcaOptions& options,
                     const WarmStart& warm_start);

/// From rows to sources, and back.
Projection unmixing_projection(const Ica& ica);
Projection mixing_projection(const Ica& ica);

}  // namespace eigenwatch
