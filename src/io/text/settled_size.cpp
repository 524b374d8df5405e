#include "io/text/settled_size.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "io/text/lines.hpp"

namespace eigenwatch::io {
namespace {

/// The dialect is not known yet, and a comparison between lines does not need it.
constexpr std::string_view any_separator = ",;\t |";

Index size_of_whole_lines(const InputFile& file) {
  constexpr Index step = 4096;
  for (Index end = file.size(); end > 0; end -= step) {
    const Index first = std::max<Index>(end - step, 0);
    const std::size_t found = file.read_up_to(first, end - first).find_last_of("\r\n");
    if (found != std::string::npos) return first + static_cast<Index>(found) + 1;
  }
  return 0;
}

struct Outline {
  Index words = 0;
  Index last_word_bytes = 0;

  explicit Outline(std::string_view line) {
    for (const char c : line) {
      last_word_bytes = any_separator.find(c) == any_separator.npos ? last_word_bytes + 1 : 0;
      words += last_word_bytes == 1 ? 1 : 0;
    }
  }
};

bool ends_in_a_full_line(const InputFile& file, Index last_line_bytes) {
  constexpr Index compared = 8;
  const Index bytes = std::min(file.size(), 4 * compared * (last_line_bytes + 16));
  const std::string tail = file.read_up_to(file.size() - bytes, bytes);
  std::vector<Outline> lines;
  for (LineCursor cursor(tail); !cursor.done();) lines.emplace_back(cursor.next().text);
  if (std::ssize(lines) < compared + 2) return false;  // The first may be a fragment or the header.

  const Outline last = lines.back();
  const std::span above(lines.end() - 1 - compared, compared);
  const Index words = std::ranges::max(above, {}, &Outline::words).words;
  return last.words == words && std::ranges::any_of(above, [&](const Outline& line) {
           return line.words == words && line.last_word_bytes <= last.last_word_bytes;
         });
}

}  // namespace

Index settled_size(const InputFile& file) {
  const Index whole = size_of_whole_lines(file);
  const Index rest = file.size() - whole;
  return rest > 0 && rest <= max_line_bytes && ends_in_a_full_line(file, rest) ? file.size()
                                                                               : whole;
}

}  // namespace eigenwatch::io
