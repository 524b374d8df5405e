#include "io/text/layout.hpp"

#include <map>
#include <set>

#include "io/columns.hpp"
#include "io/refuse.hpp"
#include "io/text/tally.hpp"
#include "io/time/stamps.hpp"

namespace eigenwatch::io {
namespace {

Index count_filled(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), [](auto cell) { return !cell.empty(); });
}

/// Learns from the end of the sample what a row looks like, then finds the first one from the top.
class LayoutFinder {
 public:
  LayoutFinder(const std::filesystem::path& file, const Sample& sample, const CellReader& reader)
      : file_(file), sample_(sample), reader_(reader) {
    layout_.labview = sample.is_labview();
    study_rows();
  }

  Layout find(std::optional<Index> header_line) && {
    const Index after = header_line.value_or(no_header);
    layout_.first_line = find_first_row(after);
    if (!header_line) {
      find_header();
    } else if (header_line != no_header) {
      if (!take_header(after)) refuse_misfit(after);
    }
    layout_.offset = sample_.offset_of(line(layout_.first_line));
    layout_.width = width();
    skip_lines_above(after);
    if (!header_line) doubt_lone_comma();
    const auto is_filled_row = [&](const Line& candidate) {
      const Cells cells = cells_at(candidate.number);
      const Tally held =
          tally_of({cells.begin(), cells.begin() + std::min(std::ssize(cells), width())});
      return layout_.is_row(candidate.text) && held.filled() > 0;
    };
    if (std::ranges::none_of(sample_.lines().subspan(layout_.first_line - 1), is_filled_row)) {
      refuse_without_numbers();
    }
    return std::move(layout_);
  }

 private:
  const Line& line(Index number) const { return sample_.lines()[number - 1]; }
  LineKind kind_at(Index number) const { return kind_of_line(line(number).text); }
  Cells cells_at(Index number) const { return split(line(number).text, reader_.dialect()); }
  Index width() const { return std::ssize(usual_); }

  Tally tally_of(const Cells& cells) const {
    Tally tally;
    for (const std::string_view cell : cells) tally.add(reader_.kind_of(cell));
    return tally;
  }

  /// Goes up from the end of the sample, as far as a line of words.
  void study_rows() {
    std::map<Index, Index> rows_of_width;
    std::vector<Index> rows;
    Index usual_width = 0;
    for (const Line& candidate : sample_.tail()) {
      const Cells cells = cells_at(candidate.number);
      if (std::ssize(cells) > max_columns) {
        refuse(file_, "line {} has more than the limit of {} cells; save the data as .npy",
               candidate.number, max_columns);
      }
      const Tally held = tally_of(cells);
      if (held.numbers() + held.stamps() == 0 && held.texts() > 0 && !rows.empty()) break;
      // A logger may run before its sensors are wired.
      const bool only_a_time =
          held.stamps() > 0 && held.stamps() == held.filled() && cells.size() > 1;
      if (held.numbers() == 0 && !only_a_time) continue;
      rows.push_back(candidate.number);
      const std::pair rank(++rows_of_width[std::ssize(cells)], std::ssize(cells));
      if (rank > std::pair(rows_of_width[usual_width], usual_width)) usual_width = rank.second;
    }
    if (rows.empty()) refuse_without_numbers();

    usual_.resize(usual_width);
    for (const Index number : rows) {
      Cells cells = cells_at(number);
      if (std::ssize(cells) != usual_width) continue;
      for (Index c = 0; c < usual_width; ++c) usual_[c].add(reader_.kind_of(cells[c]));
      if (last_row_.empty()) last_row_ = std::move(cells);
    }
  }

  [[noreturn]] void refuse_without_numbers() const {
    const Line& last = sample_.tail().front();
    refuse(file_,
           "has no rows of numbers; line {}, for one, reads {}; numbers must be saved without "
           "units or thousands separators",
           last.number, cited(last.text));
  }

  /// How the line's cells compare with those of the usual row.
  struct Likeness {
    Index alike = 0;   ///< Numbers among numbers, and stamps among stamps.
    Index unlike = 0;  ///< Anything else in those columns, gaps aside.
    bool full_width = false;
    bool opens_with_text = false;
    bool names_the_time = false;
  };

  Likeness compare(Index number) const {
    const Cells cells = cells_at(number);
    Likeness likeness{.full_width = std::ssize(cells) >= width(),
                      .opens_with_text = reader_.kind_of(cells[0]) == CellKind::text,
                      .names_the_time = is_time_name(cells[0])};
    for (Index c = 0; c < std::min(std::ssize(cells), width()); ++c) {
      const CellKind kind = reader_.kind_of(cells[c]);
      const bool stamps = usual_[c].mostly_stamps();
      const bool is_label_place = c == 0 && usual_[c].filled() == 0 && kind == CellKind::text;
      if (kind == CellKind::gap || !(stamps || usual_[c].mostly_numbers() || is_label_place))
        continue;
      ++(kind == (stamps ? CellKind::stamp : CellKind::number) ? likeness.alike : likeness.unlike);
    }
    return likeness;
  }

  /// Damaged rows above the first sound one are rows too, so that their faults are reported.
  Index find_first_row(Index after) const {
    Index first = 0;
    for (Index number = after + 1; number <= std::ssize(sample_.lines()); ++number) {
      if (kind_at(number) != LineKind::content) continue;
      const Likeness likeness = compare(number);
      const bool is_label =
          likeness.names_the_time || (likeness.opens_with_text && !likeness.full_width) ||
          (likeness.alike == 0 && (likeness.opens_with_text || likeness.unlike > 0));
      if (is_label) {
        first = 0;
        continue;
      }
      if (first == 0) first = number;
      if (likeness.full_width && likeness.alike > 0 && likeness.unlike == 0) break;
    }
    if (first == 0) refuse_without_numbers();
    return first;
  }

  /// The line's cells as names, one per column; none where they cannot be.
  Cells names_at(Index number) const {
    std::string_view text = line(number).text;
    const bool commented = kind_at(number) == LineKind::comment;
    if (commented) text.remove_prefix(text.find('#') + 1);
    Cells names = split(text, reader_.dialect());
    if (std::ssize(names) == width() - 1 && !names.empty()) {
      const bool blank_in_stamp = reader_.dialect().separator == blanks && width() > 2 &&
                                  usual_[0].mostly_stamps() && is_time_of_day(last_row_[1]);
      const bool row_names =
          !commented && names.size() > 1 && line(layout_.first_line).text[0] == '"';
      if (blank_in_stamp || row_names) names.emplace(names.begin() + (blank_in_stamp ? 1 : 0));
    }
    // Beyond the names the rows must be empty. Beyond the rows a logger may name a comment column.
    for (Index c = std::ssize(names); c < width(); ++c) {
      if (usual_[c].filled() > 0) return {};
    }
    const Index spare = commented || reader_.dialect().separator == blanks ? 0 : 1;
    if (count_filled(names) > width() + spare) return {};
    names.resize(std::max(std::ssize(names), width()));
    return names;
  }

  bool take_header(Index number) {
    const Cells names = names_at(number);
    layout_.names.resize(names.size());
    std::transform(names.begin(), names.end(), layout_.names.begin(), unquote);
    if (names.empty()) return false;
    header_line_ = number;
    layout_.heading = {std::string(line(number).text)};
    return true;
  }

  /// Names differ from column to column, unlike the titles and units around them.
  Index merit_as_header(Index number) const {
    const Cells names = names_at(number);
    if (names.empty()) return 0;
    std::set<std::string_view> distinct;
    for (Index c = 0; c < width(); ++c) {
      if (usual_[c].filled() > 0 && !names[c].empty()) distinct.insert(names[c]);
    }
    return std::ssize(distinct) + Index{is_time_name(names[0])};
  }

  void find_header() {
    Index nearest = layout_.first_line - 1;
    while (nearest > 0 && kind_at(nearest) != LineKind::content) --nearest;
    if (nearest == 0) return find_header_in_disguise();

    for (Index number = 1; number <= nearest; ++number) {
      CellCursor cursor(line(number).text, reader_.dialect());
      while (!cursor.done()) cursor.next();
      if (cursor.open_quote()) refuse_open_quote(file_, number);
    }
    Index best = 0;
    Index best_merit = 1;
    for (Index number = nearest; number > 0 && kind_at(number) == LineKind::content; --number) {
      if (best > 0 && compare(number).alike > 0) break;  // Settings, such as "Rate,100".
      const Index merit = merit_as_header(number);
      if (merit >= best_merit) std::tie(best, best_merit) = std::pair(number, merit);
    }
    const bool is_title = width() > 2 && count_filled(cells_at(nearest)) == 1;
    if (is_title && best_merit == 1) return find_header_in_disguise();
    if (best == 0) refuse_misfit(nearest);
    take_header(best);
  }

  /// NumPy writes its header as a comment, and pandas names columns 0, 1, 2 by default.
  void find_header_in_disguise() {
    const Index first = layout_.first_line;
    if (first > 1 && kind_at(first - 1) == LineKind::comment && width() > 1) {
      const Cells names = names_at(first - 1);

      const bool distinct = merit_as_header(first - 1) >= count_filled(names);
      if (distinct && tally_of(names).numbers() == 0) take_header(first - 1);
    } else if (counts_from_zero(cells_at(first)) && first < sample_.tail().front().number) {
      take_header(first);
      layout_.first_line = find_first_row(first);
      layout_.notes.push_back(fmt::format(
          "line {} counts 0, 1, ... and is read as the header; pass --header none if it is a row",
          first));
    }
  }

  /// Among rows of whole numbers, "0,1" could just as well be a row.
  bool counts_from_zero(const Cells& cells) const {
    const Index unnamed = cells[0].empty() ? 1 : 0;
    if (std::ssize(cells) != width() || width() < 2) return false;
    for (Index c = unnamed; c < width(); ++c) {
      if (cells[c] != std::to_string(c - unnamed)) return false;
    }
    const auto is_whole = [](auto cell) { return parse_whole<Index>(cell).has_value(); };
    return width() > 3 || std::none_of(last_row_.begin() + unnamed, last_row_.end(), is_whole);
  }

  void doubt_lone_comma() {
    const auto is_whole = [](auto cell) { return parse_whole<Index>(cell).has_value(); };
    if (!layout_.names.empty() || width() != 2 || reader_.dialect().separator != ',' ||
        !std::ranges::all_of(last_row_, is_whole) || last_row_[1].starts_with('-')) {
      return;
    }
    layout_.notes.emplace_back(
        "read as two columns of whole numbers; if the comma marks decimals, pass --separator "
        "semicolon");
  }

  [[noreturn]] void refuse_misfit(Index number) const {
    refuse(file_,
           "line {} has {} but the rows have {}, so it cannot name their columns; mend it, or pass "
           "--separator, --header LINE or --header none",
           number, counted(cells_at(number).size(), "cell"), width());
  }

  void skip_lines_above(Index after) {
    std::vector<Index> skipped;
    for (Index number = after + 1; number < layout_.first_line; ++number) {
      if (number != header_line_ && kind_at(number) == LineKind::content) skipped.push_back(number);
    }
    if (skipped.empty()) return;
    constexpr std::size_t longest_heading = 8;
    for (const Index number : std::span(skipped).last(std::min(skipped.size(), longest_heading))) {
      layout_.heading.emplace_back(line(number).text);
    }
    layout_.notes.push_back(fmt::format(
        "the rows start on line {}, with {}; skipped {} above them, ending with {}",
        layout_.first_line,
        header_line_ > 0 ? fmt::format("names from line {}", header_line_) : "no header",
        counted(skipped.size(), "line"), cited(line(skipped.back()).text)));
  }

  const std::filesystem::path& file_;
  const Sample& sample_;
  const CellReader& reader_;
  std::vector<Tally> usual_;  // What each column of the last rows holds.
  Cells last_row_;
  Index header_line_ = no_header;
  Layout layout_;
};

}  // namespace

Layout find_layout(const std::filesystem::path& file, const Sample& sample,
                   const CellReader& reader, std::optional<Index> header_line) {
  return LayoutFinder(file, sample, reader).find(header_line);
}

void refuse_open_quote(const std::filesystem::path& file, Index line) {
  refuse(file, "line {}: a quote is not closed; close it, or remove the line break from that cell",
         line);
}

}  // namespace eigenwatch::io
