// The CPU kernels for wide rows.
#pragma once

#include "backend/factor_jobs.hpp"

namespace eigenwatch::cpu {

Marginals block_marginals(const View& rows);

/// The job's outputs start at the block's first row.
void factor_block(const View& rows, const FactorJob& job, FactorSums& sums);

}  // namespace eigenwatch::cpu
