// What a user should know of a limit that the training rows could not settle well.
#pragma once

#include "eigenwatch/model.hpp"

namespace eigenwatch {

/// `drift` is as in Model, whether or not the model allows for it. `inflation` is how many times as
/// high held-out rows scored as independent ones would have; 1 where that is unknown.
std::vector<std::string> advice_on(const Model& model, const std::vector<double>& drift,
                                   double inflation);

}  // namespace eigenwatch
