// The first lines of a text file, from which its layout is worked out.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/input_file.hpp"
#include "io/text/lines.hpp"

namespace eigenwatch::io {

class Sample {
 public:
  /// Reads past `header_line`. Throws Error for a file that has no content or is not text.
  Sample(const InputFile& file, Index header_line);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  bool is_labview() const {
    return without_byte_order_mark(text_).starts_with("LabVIEW Measurement");
  }
  /// Line n is at n - 1. LabVIEW's settings show as empty lines.
  std::span<const Line> lines() const { return lines_; }
  /// The last few lines with content, last first: the ones most likely to be rows.
  std::span<const Line> tail() const { return tail_; }
  Index offset_of(const Line& line) const { return line.text.data() - text_.data(); }

 private:
  bool cut_into_lines(bool whole_file, Index header_line);

  std::string text_;
  std::vector<Line> lines_;
  std::vector<Line> tail_;
};

[[noreturn]] void refuse_long_line(const std::filesystem::path& file, Index line);

}  // namespace eigenwatch::io
