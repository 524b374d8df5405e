// Learning from rows with gaps. Each gap gets a value that the rest of its row makes likely, with
// the scatter of a real one, so that every method can treat the rows as complete.
#pragma once

#include <memory>

#include "prepare/gaussian.hpp"

namespace eigenwatch {

/// An even sample that is large enough for the next three.
Dense gap_sample(const Stream& stream);

/// Those with too few readings to learn how they follow the others.
std::vector<Index> dead_channels(const Dense& sample);
/// The share of the rows that have both readings and gaps.
double incomplete_share(const Dense& sample);
/// By expectation maximisation. A channel without readings is taken as a constant 0.
Gaussian learn_gaussian(Dense sample);

/// The draws depend on the row's number and `draw` alone. Rows that cannot be filled keep their
/// gaps.
Stream with_gaps_filled(const Stream& stream, std::shared_ptr<const Gaussian> gaussian,
                        bool non_negative, Index draw = 0);

}  // namespace eigenwatch
