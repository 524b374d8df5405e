// After its header, a MAT file is a chain of elements, one per variable. matio reads on past the
// end of one, or of the file, and past damage to compressed data, without a word; these checks do
// not.
#pragma once

#include <string>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch::io {

struct MatElement {
  Index offset = 0;  ///< After its type and length.
  Index stored_bytes = 0;
  bool compressed = false;
  Index bytes = 0;   ///< Once unpacked.
  Index values = 0;  ///< If it is a numeric array.
};

/// Throws if the file is cut off.
std::vector<MatElement> list_elements(const std::string& path);

/// Whether a compressed element unpacks to its checksum.
bool is_intact(const std::string& path, const MatElement& element);

}  // namespace eigenwatch::io
