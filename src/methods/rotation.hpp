// The search for FastICA's rotation of whitened rows.
#pragma once

#include "backend/backend.hpp"
#include "methods/dense.hpp"

namespace eigenwatch {

/// Seeded, and orthonormal. It begins with the directions in the rows of `guess`, if any.
Dense starting_rotation(Index size, std::uint64_t seed, const Dense& guess);

/// Moves the start of each long stream close to its answer by iterating on a sample of its rows.
void improve_starts(Backend& backend, std::span<const Stream> streams,
                    std::span<IcaJob* const> jobs, const IcaSettings& settings);

/// Iterates on one sample per job, each a whole stream of the batch, in place of the job's own. A
/// sample that cannot stand for its stream leaves the start as it is.
std::vector<IcaOutcome> iterate_on_samples(Backend& backend, std::span<const IcaJob> jobs,
                                           std::span<const Rows> samples,
                                           const IcaSettings& settings);

std::vector<IcaOutcome> iterate(Backend& backend, std::span<const IcaJob> jobs,
                                const IcaSettings& settings);

}  // namespace eigenwatch
