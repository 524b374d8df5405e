// Delimited text, as loggers, spreadsheets and scripts save it. Values are read as float64.
#pragma once

#include "io/recording.hpp"

namespace eigenwatch::io {

Recording read_text(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace eigenwatch::io
