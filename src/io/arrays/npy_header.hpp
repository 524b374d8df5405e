// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace eigenwatch::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  char kind = 'f';  ///< NumPy's letter: b, i, u or f.
  Index value_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape;  ///< One to three lengths, none of them 0.
  Index data_offset = 0;
};

/// Throws Error unless the file holds all the real numbers that its header claims.
NpyHeader read_npy_header(const InputFile& file);

}  // namespace eigenwatch::io
