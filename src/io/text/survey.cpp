#include "io/text/survey.hpp"

#include <cmath>

#include "io/time/stamps.hpp"

namespace eigenwatch::io {
namespace {

/// Fewer values than this may rise by chance.
constexpr Index convincing_rows = 8;

/// How the numbers in a column move from row to row.
struct Trend {
  Index count = 0;
  bool whole = true;
  bool rises = true;  ///< Strictly.
  bool never_falls = true;
  bool equal_steps = true;
  double first_step = 1;

  void add(double value) {
    const double step = value - last_;
    if (count == 1) first_step = step;
    if (count > 0) {
      rises = rises && step > 0;
      never_falls = never_falls && step >= 0;
      equal_steps = equal_steps && std::abs(step - first_step) <= 1e-3 * first_step;
    }
    whole = whole && value == std::floor(value);
    last_ = value;
    ++count;
  }

 private:
  double last_ = 0;
};

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    const auto same = [](char a, char b) { return to_lower(a) == b; };
    return std::search(name.begin(), name.end(), word.begin(), word.end(), same) != name.end();
  });
}

/// Only a name and a trend together set a column of numbers apart from the sensors.
ColumnKind kind_of_numbers(std::string_view name, bool is_index, const Trend& trend) {
  if (is_time_name(name)) return ColumnKind::time;
  if (trend.whole && (is_index || name == "RECORD")) return ColumnKind::counter;
  if (trend.whole && trend.rises && is_one_of(name, {"#", "index", "id", "record", "row"})) {
    return ColumnKind::counter;
  }
  if (is_index && trend.rises) return ColumnKind::time;
  if (trend.count < convincing_rows) return ColumnKind::sensor;

  const bool timelike = mentions(name, {"time", "date", "stamp", "epoch", "seconds", "elapsed"});
  if (timelike && trend.never_falls && !(trend.equal_steps && trend.first_step == 0)) {
    return ColumnKind::time;
  }
  if (!trend.rises) return ColumnKind::sensor;
  const std::string_view symbol = name.substr(0, name.find_first_of(" _(["));
  if (symbol == "t" || symbol == "ts") return ColumnKind::time;
  if (!trend.equal_steps) return ColumnKind::sensor;
  const bool countlike =
      is_one_of(symbol, {"i", "n", "no", "no.", "nr", "nr."}) ||
      mentions(name, {"ind", "idx", "_id", "rec", "row", "sample", "scan", "seq", "count", "num"});
  return countlike && trend.whole && trend.first_step == 1 ? ColumnKind::counter : ColumnKind::ramp;
}

}  // namespace

ColumnSurvey::ColumnSurvey(const Sample& sample, const Layout& layout, const CellReader& reader)
    : reader_(reader),
      names_(layout.names),
      tallies_(std::max(layout.width, std::ssize(layout.names))) {
  for (const Line& line : sample.lines().subspan(layout.first_line - 1)) {
    if (!layout.is_row(line.text)) continue;
    Cells& cells = first_rows_.emplace_back(split(line.text, reader.dialect()));
    cells.resize(tallies_.size());
    for (std::size_t c = 0; c < cells.size(); ++c) tallies_[c].add(reader.kind_of(cells[c]));
  }
  for (Index c = 0; c < std::ssize(tallies_); ++c) {
    if (tallies_[c].numbers() == 0 && !tallies_[c].mostly_stamps()) unsettled_.push_back(c);
  }
}

void ColumnSurvey::add(std::span<const Line> rows) {
  if (unsettled_.empty()) return;
  std::vector<Tally> found(unsettled_.size());
  for (const Line& row : rows) {
    CellCursor cursor(row.text, reader_.dialect());
    for (Index column = 0, u = 0; u < std::ssize(found) && !cursor.done(); ++column) {
      const std::string_view cell = cursor.next();
      if (column == unsettled_[u]) found[u++].add(reader_.kind_of(cell));
    }
  }
  const std::scoped_lock lock(mutex_);
  for (std::size_t u = 0; u < found.size(); ++u) tallies_[unsettled_[u]].add(found[u]);
}

std::string_view ColumnSurvey::name_of(Index column) const {
  return names_.empty() ? std::string_view() : names_[column];
}

ColumnKind ColumnSurvey::kind_of(Index column) const {
  const Tally& tally = tallies_[column];
  if (tally.filled() == 0) return ColumnKind::empty;
  if (tally.mostly_stamps() || is_time_name(name_of(column))) {
    const Cells& row = first_rows_.back();
    const bool follows_date = column > 0 && tallies_[column - 1].mostly_stamps() &&
                              row[column - 1].find(':') == std::string_view::npos;
    return follows_date && is_time_of_day(row[column]) ? ColumnKind::clock : ColumnKind::time;
  }
  // One number makes a sensor, and so does a column of "12 kg": its other cells are then reported
  // as faults, not dropped.
  if (tally.numbers() == 0 && tally.texts() >= tally.garbled()) return ColumnKind::text;

  Trend trend;
  for (const Cells& row : first_rows_) {
    const double value = reader_.value_of(row[column]).value_or(NAN);
    if (std::isfinite(value)) trend.add(value);
    if (!trend.never_falls && !trend.whole) break;
  }
  const std::string_view name = name_of(column);
  const bool is_index = !names_.empty() && ((column == 0 && name.empty()) || name == "Unnamed: 0");
  return kind_of_numbers(name, is_index, trend);
}

Columns ColumnSurvey::columns() const {
  Columns columns{{}, names_};
  for (Index c = 0; c < std::ssize(tallies_); ++c) columns.kinds.push_back(kind_of(c));
  while (columns.kinds.back() == ColumnKind::empty && !columns.named(columns.count() - 1)) {
    columns.kinds.pop_back();
  }
  if (!names_.empty()) columns.names.resize(columns.count());
  return columns;
}

}  // namespace eigenwatch::io
