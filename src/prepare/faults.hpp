// Which sensor is at fault, and by how much, in rows with lags or gaps. The backends' rule for one
// column does not serve there: a sensor's lags vouch for each other, and a gap vouches for nothing.
#pragma once

#include "prepare/gaussian.hpp"

namespace eigenwatch {

/// Rows by sensors. NaN where a sensor has no reading, or the row cannot be scored.
struct Faults {
  Dense contributions;  ///< The fall in the score if all of a sensor's lags were free to move.
  Dense sizes;          ///< Of a bias that its lags share.
};

/// `rows` have one column per sensor and lag, and were read in `precision`.
Faults faults_in(const Dense& rows, Precision precision, const Model& model,
                 const Gaussian& gaussian);

}  // namespace eigenwatch
