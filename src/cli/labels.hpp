// The column that `evaluate` judges by, which is never a sensor.
#pragma once

#include "cli/jobs.hpp"

namespace eigenwatch::cli {

/// Reads the job's sensors for `model`, and returns their labels as a stream of one channel.
///
/// A model may have been fitted to a file whose labels were all 0, and so have them as a constant
/// channel. That channel then keeps its constant. Throws Error if the model learnt from them.
Stream read_with_labels(Job& job, const Model& model, const Settings& settings);

}  // namespace eigenwatch::cli
