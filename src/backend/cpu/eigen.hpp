// The symmetric eigenproblem on one thread.
#pragma once

#include "backend/jobs.hpp"

namespace eigenwatch::cpu {

Spectrum solve(const EigenJob& job);

}  // namespace eigenwatch::cpu
