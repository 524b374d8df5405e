// Mixtures with known sources, and FastICA's fixed-point equations as a textbook states them.
#pragma once

#include "eigenwatch/ica.hpp"
#include "eigenwatch/options.hpp"
#include "support/table.hpp"

namespace eigenwatch::reference {

using test::Table;

/// Laplace columns, then Gaussian ones.
Table sources(Index rows, Index laplace, Index gaussian, std::uint64_t seed);
/// Mixes the sources into as many channels, with offsets.
Table mixed(const Table& sources, std::uint64_t seed);

/// unmixing * (row - mean) for each row.
Table unmixed(const Ica& ica, const Table& data);

/// Among the first `count` true sources, the worst correlation with its best match in `found`.
double worst_recovery(const Table& truth, const Table& found, Index count);

/// The largest angle by which one exact iteration would turn a pair of these sources.
double fixed_point_error(const Table& found, Contrast contrast, IcaForm form);

}  // namespace eigenwatch::reference
