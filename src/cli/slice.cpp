#include "cli/slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace eigenwatch::cli {
namespace {

Index count_marks(const Array<std::uint8_t>& marks) {
  return std::count(marks.begin(), marks.end(), 1);
}

void drop_first(Index count, Values& values) {
  if (values.size() == 0) return;
  Values rest(values.precision(), values.size() - count);
  const Index width = bytes_per_value(values.precision());
  std::memcpy(rest.data(), static_cast<const char*>(values.data()) + count * width,
              rest.size() * width);
  values = rest;
}

template <class T>
void drop_first(Index count, Array<T>& items) {
  if (items.size() == 0) return;
  Array<T> rest(items.size() - count);
  std::copy(items.begin() + count, items.end(), rest.data());
  items = rest;
}

}  // namespace

void Slice::drop_lead_in(Index rows) {
  if (rows == 0) return;
  drop_first(rows, scores.score);
  drop_first(rows, scores.top_channel);
  for (auto* marks : {&scores.alarm, &scores.incomplete, &scores.out_of_range}) {
    drop_first(rows, *marks);
  }
  for (Statistic& statistic : scores.statistics) drop_first(rows, statistic.values);
  drop_first(rows * columns.columns, columns.values);
  columns.rows = range.count;
}

bool Slice::has_alarms() const { return count_marks(scores.alarm) > 0; }

void OddRows::add(const Slice& slice) {
  const bool scored = slice.scores.score.size() > 0;
  const Values& values = scored ? slice.scores.score : slice.columns.values;
  const Index stride = scored ? 1 : slice.columns.columns;
  for (Index i = 0; i < values.size(); i += stride) unscored_ += std::isnan(values[i]);
  incomplete_ += count_marks(slice.scores.incomplete);
  out_of_range_ += count_marks(slice.scores.out_of_range);
}

void OddRows::add_notes(Index rows, std::vector<std::string>& notes) const {
  const auto note = [&](Index count, std::string_view text) {
    if (count > 0) notes.push_back(fmt::format("{} of {} rows {}", count, rows, text));
  };
  note(unscored_, "have gaps that leave nothing to go by, so their results are empty");
  note(incomplete_, "have gaps, and were scored on their other channels");
  note(out_of_range_, "have covariates outside the trained range, so their alarms may be false");
}

}  // namespace eigenwatch::cli
