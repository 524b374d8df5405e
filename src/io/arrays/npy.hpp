// NumPy's .npy files.
#pragma once

#include <memory>

#include "io/arrays/array_file.hpp"
#include "io/arrays/npy_header.hpp"

namespace eigenwatch::io {

class NpyArray final : public ArrayFile {
 public:
  /// A fleet in Fortran order interleaves its streams, so it is read once and kept, if it fits in
  /// `memory` bytes. Of any other array only the header is read.
  explicit NpyArray(const std::filesystem::path& path, Index memory = 0);

  bool is_fleet() const override { return header_.shape.size() == 3; }
  Index streams() const override { return is_fleet() ? header_.shape[0] : 1; }
  Index bytes_per_stream() const override { return file_.size / streams(); }
  Recording read(Index stream, const ReadOptions& options) const override;

 private:
  class Source;

  FileRef file_;
  NpyHeader header_;
  std::shared_ptr<const std::string> kept_;
};

}  // namespace eigenwatch::io
