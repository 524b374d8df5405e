#include "io/text/dialect.hpp"

#include <map>
#include <set>

#include "io/refuse.hpp"
#include "io/text/tally.hpp"

namespace eigenwatch::io {
namespace {

/// The cells that the separator would cut, with either decimal mark allowed.
Tally cells_under(char separator, std::span<const Line> lines) {
  const CellReader reader({separator, '.'}, {});
  Tally tally;
  for (const Line& line : lines) {
    for (const std::string_view cell : split(line.text, reader.dialect())) {
      const CellKind kind = reader.kind_of(cell);
      tally.add(kind == CellKind::garbled && parse_number(cell, ',') ? CellKind::number : kind);
    }
  }
  return tally;
}

/// The one that cuts out the most whole numbers and the fewest broken ones.
char find_separator(std::span<const Line> lines) {
  const auto merit = [](const Tally& cells) { return cells.numbers() - cells.garbled(); };
  char best = blanks;
  std::optional<Tally> best_cells;
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto holders = std::count_if(lines.begin(), lines.end(), [&](const Line& line) {
      return line.text.find(separator) != line.text.npos;
    });
    if (2 * holders < std::ssize(lines)) continue;
    const Tally cells = cells_under(separator, lines);
    if (!best_cells || merit(cells) > merit(*best_cells)) {
      best = separator;
      best_cells = cells;
    }
  }
  // Blanks also occur inside dates and notes, so they win only by mending broken cells.
  if (!best_cells || best_cells->garbled() < std::ssize(lines) / 2) return best;
  const Tally cells = cells_under(blanks, lines);
  const auto texts_in_a_row = [&](char mark) { return cells_under(mark, lines.first(1)).texts(); };
  const bool mends = cells.garbled() == 0 && texts_in_a_row(blanks) <= texts_in_a_row(best);
  return mends && merit(cells) > merit(*best_cells) ? blanks : best;
}

/// "1,234", but not "0,234" or "1234,567".
bool could_be_thousands(std::string_view cell, char mark = ',') {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell[0] != '0';
}

/// As in "957;1.076": every point has three digits after it, in a column that also has short
/// numbers without one.
void refuse_thousands_points(const std::filesystem::path& file, std::span<const Line> lines) {
  std::map<Index, Line> pointed;
  std::set<Index> bare;
  for (const Line& line : lines) {
    for (Index column = 0; const std::string_view cell : split(line.text, {';'})) {
      if (parse_whole<Index>(cell)) {
        if (cell.size() <= 3) bare.insert(column);
      } else if (parse_number(cell, '.') && cell.find('.') != cell.npos) {
        if (!could_be_thousands(cell, '.')) return;
        pointed.emplace(column, Line{cell, line.number});
      }
      ++column;
    }
  }
  for (const auto& [column, cell] : pointed) {
    if (!bare.contains(column)) continue;
    refuse(file,
           "line {}: the point in {} may mark decimals or thousands; pass --decimal point, or save "
           "the file without thousands separators",
           cell.number, cited(cell.text));
  }
}

char find_decimal(const std::filesystem::path& file, std::span<const Line> lines, char separator) {
  Index points = 0;
  Index commas = 0;
  std::optional<Line> unclear;
  for (const Line& line : lines) {
    if (kind_of_line(line.text) != LineKind::content) continue;
    for (const std::string_view cell : split(line.text, {separator})) {
      if (cell.find('.') != cell.npos) {
        points += parse_number(cell, '.').has_value();
      } else if (cell.find(',') != cell.npos && parse_number(cell, ',')) {
        // Semicolons are chosen as separators because the comma is the decimal mark.
        const bool clear = separator == ';' || !could_be_thousands(cell);
        commas += clear;
        if (!clear && !unclear) unclear = {cell, line.number};
      }
    }
  }
  if (unclear && points + commas == 0) {
    refuse(file,
           "line {}: the comma in {} may mark decimals or thousands; pass --decimal comma, or save "
           "the file without thousands separators",
           unclear->number, cited(unclear->text));
  }
  return commas > points ? ',' : '.';
}

}  // namespace

Dialect find_dialect(const std::filesystem::path& file, const Sample& sample,
                     const TextOptions& options) {
  const char separator = options.separator ? *options.separator : find_separator(sample.tail());
  if (options.decimal) return {separator, *options.decimal};
  if (separator == ';') refuse_thousands_points(file, sample.lines());
  const bool can_hold_comma =
      std::any_of(sample.lines().begin(), sample.lines().end(), [&](const Line& line) {
        return line.text.find(separator == ',' ? '"' : ',') != line.text.npos;
      });
  return {separator, can_hold_comma ? find_decimal(file, sample.lines(), separator) : '.'};
}

}  // namespace eigenwatch::io
