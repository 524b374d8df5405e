// Principal component analysis: moments, then the eigenproblem of the standardised covariance.
#pragma once

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

struct Decomposition {
  Pca pca;
  /// The moments of contiguous parts of the rows; from decompose(), as part_of() cuts them.
  std::vector<Moments> parts;
  /// The precision in which the moments' products were formed.
  Precision products = Precision::float64;
};

constexpr RowRange part_of(Index rows, Index part, Index parts) {
  const Index first = rows * part / parts;
  return {first, rows * (part + 1) / parts - first};
}

/// Reads each chosen stream once, and once more in float64 where float32 would blur its spectrum.
Results<Decomposition> decompose(Backend& backend, std::span<const Stream> streams,
                                 std::vector<Index> chosen, const PcaOptions& options, Index parts);

/// Completes the chosen decompositions, which are standardised so far, from the moments of all
/// their rows. `chosen` ascends, and `totals` has one entry per result.
void add_spectra(Backend& backend, const std::vector<Index>& chosen, std::span<Moments> totals,
                 const PcaOptions& options, Results<Decomposition>& results);

/// The sign of the loading that is largest in size.
double leading_sign(std::span<const double> loadings);

/// The eigenproblem of `moments` under the scales of `pca`, without its constant channels. The job
/// points into `moments`, whose scatter and mean move to the origin unless `centre` is set.
EigenJob pose_eigenproblem(const Pca& pca, Moments& moments, bool centre);

/// Takes the mean and the spectrum into `pca`. Throws Error where the solver did not converge.
void adopt_spectrum(Pca& pca, const Moments& moments, const Spectrum& spectrum, Precision products);

}  // namespace eigenwatch
