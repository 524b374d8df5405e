#include "io/text/sample.hpp"

#include "io/refuse.hpp"

namespace eigenwatch::io {
namespace {

constexpr Index first_read_bytes = 16 << 10;
constexpr Index enough_rows = 64;
constexpr Index tail_lines = 16;
/// A sample stops here even without enough rows, but for a few very long lines.
constexpr Index max_lines = 4096;
constexpr Index ample_bytes = 4 << 20;
constexpr Index least_lines = 3;

/// Tells rows from titles before the separator is known.
bool has_more_digits_than_letters(std::string_view line) {
  Index lead = 0;
  for (const char c : line) lead += Index{is_digit(c)} - Index{is_letter(c)};
  return lead > 0;
}

}  // namespace

Sample::Sample(const InputFile& file, Index header_line) {
  if (file.size() == 0) refuse(file.path(), "is empty");
  for (bool enough = false; !enough;) {
    const Index held = std::ssize(text_);
    const Index more =
        std::min(std::clamp(held, first_read_bytes, ample_bytes), file.size() - held);
    text_.resize(held + more);
    file.read(held, more, text_.data() + held);
    if (held == 0 && text_.find('\0') < 1024) {
      refuse(file.path(),
             "is binary or UTF-16, not plain text; save it as UTF-8 text, .npy, HDF5, MAT or WAV");
    }
    enough = cut_into_lines(held + more == file.size(), header_line);
    if (!lines_.empty() && std::ssize(lines_.back().text) > max_line_bytes) {
      refuse_long_line(file.path(), lines_.back().number);
    }
  }

  for (auto line = lines_.rbegin(); line != lines_.rend() && line->number > header_line; ++line) {
    if (kind_of_line(line->text) == LineKind::content) tail_.push_back(*line);
    if (std::ssize(tail_) == tail_lines) break;
  }
  if (tail_.empty()) {
    refuse(
        file.path(), "has no rows{}",
        header_line > 0 ? " below the line given to --header" : ", only empty lines or comments");
  }
}

/// Returns whether the lines suffice.
bool Sample::cut_into_lines(bool whole_file, Index header_line) {
  lines_.clear();
  Index rows = 0;
  for (LineCursor cursor(without_byte_order_mark(text_)); !cursor.done();) {
    Line& line = lines_.emplace_back(cursor.next());
    if (!line.ended && !whole_file) break;
    if (is_labview() && is_labview_setting(line.text)) line.text = line.text.substr(0, 0);
    rows += line.number > header_line && kind_of_line(line.text) == LineKind::content &&
            has_more_digits_than_letters(line.text);
    const bool ample = offset_of(line) + std::ssize(line.text) > ample_bytes;
    if (rows == enough_rows || line.number == max_lines || (ample && line.number >= least_lines)) {
      return true;
    }
  }
  return whole_file;
}

void refuse_long_line(const std::filesystem::path& file, Index line) {
  refuse(file, "line {} is longer than the limit of {} MiB; save the data as .npy", line,
         max_line_bytes >> 20);
}

}  // namespace eigenwatch::io
