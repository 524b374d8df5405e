// From a stream's moments to the means and scales of its channels.
#pragma once

#include "core/marginals.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// Whether float32 products overflowed, or may have underflowed to a false zero.
bool out_of_float32_range(const Marginals& marginals);

/// A Pca with all but its spectrum filled in. Throws Error where the rows cannot be decomposed.
/// `input` is the coarsest precision in which any of them came.
Pca standardise(const Marginals& marginals, const Stream& stream, Precision input,
                const PcaOptions& options);

std::string gap_note(Index gap_rows, Index rows);
/// The count in such a note, or 0 where there is none.
Index gap_rows_noted(const std::vector<std::string>& notes);

/// The notes that a user should read about gaps and constant channels.
std::vector<std::string> training_notes(const Pca& pca, const Stream& stream);

}  // namespace eigenwatch
