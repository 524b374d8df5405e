// Runs every step of a backend on a batch, so that two runs can be compared whole.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace eigenwatch::test {

/// Each output, under a name that says which step and stream it belongs to.
using Answers = std::map<std::string, std::vector<double>>;

/// The streams hold values near 100. Every other pair of them asks for float32 arithmetic.
Answers every_step(Device& device, std::span<const Stream> streams);
Answers every_step_on_cpu(std::span<const Stream> streams);

/// Gaps in the same places, and each value within `tolerance` of its output's largest.
testing::AssertionResult agree(const Answers& got, const Answers& right, double tolerance = 2e-5);

}  // namespace eigenwatch::test
