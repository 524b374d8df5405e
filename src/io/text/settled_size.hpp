// How much of a text file that may still be growing has been written for good.
#pragma once

#include "io/input_file.hpp"

namespace eigenwatch::io {

/// The whole file, less a last line that lacks its line end and looks shorter than those above it.
Index settled_size(const InputFile& file);

}  // namespace eigenwatch::io
