#include "io/text/open_line.hpp"

#include <algorithm>
#include <set>

namespace eigenwatch::io {

OpenLine judge_open_line(std::string_view line, std::span<const std::string> rows_above,
                         const CellReader& reader) {
  const Dialect dialect = reader.dialect();
  // The characters after the decimal mark, exponent included.
  const auto fraction_length = [&](std::string_view cell) {
    return cell.size() - std::min(cell.rfind(dialect.decimal), cell.size());
  };
  const Cells cells = split(line, dialect);
  if (cells.empty()) return OpenLine::cut;
  const std::string_view last = cells.back();

  std::set<std::size_t> fractions;
  std::size_t most_cells = 0;
  bool as_long_as_one = false;
  for (const std::string& row : rows_above) {
    const Cells above = split(row, dialect);
    fractions.insert(fraction_length(above.back()));
    most_cells = std::max(most_cells, above.size());
    as_long_as_one |= !above.back().empty() && above.back().size() <= last.size();
  }
  const bool fewer_decimals = std::ssize(rows_above) == compared_rows && fractions.size() == 1 &&
                              fraction_length(last) < *fractions.begin() &&
                              reader.kind_of(last) == CellKind::number;
  if (last.empty() || fewer_decimals) return OpenLine::cut;
  return cells.size() >= most_cells && as_long_as_one ? OpenLine::whole : OpenLine::doubtful;
}

}  // namespace eigenwatch::io
