// Models on disk: one safetensors file each, with a format version and a checksum.
#pragma once

#include <filesystem>

#include "eigenwatch/model.hpp"

namespace eigenwatch {

enum class IfExists { refuse, overwrite };

/// Leaves either the old file or the new one, whole, whatever interrupts it. Throws Error.
void save(const Model& model, const std::filesystem::path& file,
          IfExists if_exists = IfExists::refuse);

/// Throws Error, naming the file, if it is missing, damaged or from a newer format.
Model load(const std::filesystem::path& file);

}  // namespace eigenwatch
