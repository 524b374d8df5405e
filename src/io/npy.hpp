// NumPy's .npy files: one channel (1-D), rows by channels (2-D) or a fleet of those (3-D).
#pragma once

#include <memory>

#include "io/npy_header.hpp"
#include "io/recording.hpp"

namespace eigenwatch::io {

inline constexpr Index max_npy_streams = Index{1} << 20;

class NpyArray {
 public:
  /// A fleet in Fortran order interleaves its streams, so it is read once and kept, if it fits in
  /// `memory` bytes. Of any other array only the header is read.
  explicit NpyArray(const std::filesystem::path& path, Index memory = 0);

  bool is_fleet() const { return header_.shape.size() == 3; }
  Index streams() const { return is_fleet() ? header_.shape[0] : 1; }
  Index bytes_per_stream() const { return file_.size / streams(); }

  /// Floats of up to 32 bits are read as float32, and every other type as float64.
  Recording read(Index stream, const ReadOptions& options) const;

 private:
  class Source;

  FileRef file_;
  NpyHeader header_;
  std::shared_ptr<const std::string> kept_;
};

}  // namespace eigenwatch::io
