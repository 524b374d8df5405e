// Works out a text file's separator and decimal mark.
#pragma once

#include "io/recording.hpp"
#include "io/text/cells.hpp"
#include "io/text/sample.hpp"

namespace eigenwatch::io {

/// Throws Error where a comma could mark either decimals or thousands.
Dialect find_dialect(const std::filesystem::path& file, const Sample& sample,
                     const TextOptions& options);

}  // namespace eigenwatch::io
