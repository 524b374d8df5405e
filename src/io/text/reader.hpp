// Delimited text, as loggers, spreadsheets and scripts save it. Values are read as float64.
#pragma once

#include "io/recording.hpp"

namespace eigenwatch::io {

Recording read_text(const std::filesystem::path& path, const ReadOptions& options);

/// Whether it holds no more than a header, as when a logger has just opened it.
bool has_only_begun(const std::filesystem::path& path);

}  // namespace eigenwatch::io
