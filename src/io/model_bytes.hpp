// For callers that stage many model files before they publish any.
#pragma once

#include <string>

#include "eigenwatch/model.hpp"

namespace eigenwatch::io {

/// What save() writes.
std::string model_bytes(const Model& model);

}  // namespace eigenwatch::io
