#include "cli/text_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/strings.hpp"

namespace eigenwatch::cli {

TextTable::TextTable(std::vector<Heading> headings) : headings_(std::move(headings)), lines_(1) {
  for (const Heading& heading : headings_) lines_[0].push_back(heading.name);
}

void TextTable::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = io::printable(cell);
  lines_.push_back(std::move(cells));
}

std::string TextTable::text() const {
  std::vector<std::size_t> widths(headings_.size());
  for (const auto& cells : lines_) {
    for (std::size_t c = 0; c < widths.size(); ++c)
      widths[c] = std::max(widths[c], cells[c].size());
  }
  std::string text;
  for (const auto& cells : lines_) {
    for (std::size_t c = 0; c < widths.size(); ++c) {
      text += headings_[c].holds_numbers ? fmt::format("{:>{}}  ", cells[c], widths[c])
                                         : fmt::format("{:{}}  ", cells[c], widths[c]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string as_percent(double share, int decimals) {
  return std::isnan(share) ? "-" : fmt::format("{:.{}f}%", 100 * share, decimals);
}

}  // namespace eigenwatch::cli
