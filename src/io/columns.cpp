#include "io/columns.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include "core/precision.hpp"
#include "io/refuse.hpp"
#include "io/time/stamps.hpp"
#include "io/time/timeline.hpp"

namespace eigenwatch::io {
namespace {

bool is_sensor(ColumnKind kind) { return kind == ColumnKind::sensor || kind == ColumnKind::ramp; }

bool contains(const std::vector<Index>& list, Index column) {
  return std::find(list.begin(), list.end(), column) != list.end();
}

class Chooser {
 public:
  Chooser(const std::filesystem::path& file, const Columns& columns, const ReadOptions& options)
      : file_(file), columns_(columns), options_(options), open_(columns.count(), true) {
    for (Index column = 0; const std::string& name : columns.names)
      by_name_.emplace(lower_case(name), column++);
  }

  ColumnChoice choose() && {
    if (options_.time) take_as_time(find(*options_.time, "--time"));
    for (const std::string& item : options_.exclude) {
      for (const Index column : expand(item, "--exclude")) open_[column] = false;
    }
    const bool told = take_listed() || take_wanted();
    if (!told) take_every_sensor();
    if (!options_.time) take_first_time();
    if (!told) note_the_rest();
    check_count();
    name_sensors();
    return std::move(choice_);
  }

 private:
  std::string name_of(Index column) const {
    return columns_.named(column) ? columns_.names[column] : std::to_string(column);
  }

  /// An exact name wins over one in another case, and both win over a number.
  std::optional<Index> look_up(const std::string& item) const {
    const auto [first, end] = by_name_.equal_range(lower_case(item));
    std::optional<Index> exact;
    for (auto alike = first; alike != end; ++alike) {
      if (columns_.names[alike->second] == item)
        exact = std::min(exact.value_or(alike->second), alike->second);
    }
    return exact || std::distance(first, end) != 1 ? exact : first->second;
  }

  Index find(const std::string& item, const char* option) const {
    const Index column = look_up(item).value_or(parse_whole<Index>(item).value_or(-1));
    if (column >= 0 && column < columns_.count()) return column;
    std::vector<std::string> names(columns_.names.size());
    std::transform(columns_.names.begin(), columns_.names.end(), names.begin(), cited);
    refuse(file_, "{} asks for {}, but its columns are 0 to {}{}", option, cited(item),
           columns_.count() - 1, names.empty() ? ", without a header" : ": " + first_few(names));
  }

  /// A range stands for the sensors in it.
  std::vector<Index> expand(const std::string& item, const char* option) const {
    const std::optional<Bounds> range = look_up(item) ? std::nullopt : Bounds::parse(item);
    const Index end = range ? range->end.value_or(columns_.count()) : 0;
    if (!range || range->first >= end || end > columns_.count()) return {find(item, option)};
    std::vector<Index> sensors;
    for (Index column = range->first; column < end; ++column) {
      if (is_sensor(columns_.kinds[column])) sensors.push_back(column);
    }
    return sensors;
  }

  void take(Index column, std::vector<Index>& role) {
    if (open_[column]) role.push_back(column);
    open_[column] = false;
  }

  void take_as_time(Index column) {
    take(column, choice_.time);
    if (column + 1 < columns_.count() && columns_.kinds[column + 1] == ColumnKind::clock) {
      take(column + 1, choice_.time);
    }
  }

  bool take_listed() {
    for (const std::string& item : options_.columns) {
      for (const Index column : expand(item, "--columns")) take(column, choice_.sensors);
    }
    return !options_.columns.empty();
  }

  bool take_wanted() {
    const ChannelNames* const wanted = options_.wanted;
    if (!wanted || wanted->from_header == columns_.names.empty()) return false;
    if (!wanted->from_header && wanted->before_selection != columns_.count()) return false;
    std::vector<Index> found;
    std::vector<std::string> names;
    std::vector<bool> free = open_;
    for (const std::string& name : wanted->names) {
      const Index column = look_up(name).value_or(parse_whole<Index>(name).value_or(-1));
      const bool there = column >= 0 && column < columns_.count() && free[column] &&
                         equal_but_for_case(name_of(column), name);
      // Only a name can tell which channel is missing.
      if (!wanted->from_header && (!there || columns_.kinds[column] == ColumnKind::time))
        return false;
      if (!there) continue;
      free[column] = false;
      found.push_back(column);
      names.push_back(name);
    }
    for (const Index column : found) take(column, choice_.sensors);
    if (wanted->from_header) choice_.names = std::move(names);
    return !found.empty();
  }

  void take_every_sensor() {
    const bool with_empty = empty_columns_are_sensors();
    for (Index column = 0; column < columns_.count(); ++column) {
      const ColumnKind kind = columns_.kinds[column];
      if (is_sensor(kind) || (with_empty && kind == ColumnKind::empty))
        take(column, choice_.sensors);
    }
  }

  /// Where channels meet by position, a dead sensor must keep its place.
  bool empty_columns_are_sensors() const {
    const Index sensors = std::ranges::count_if(columns_.kinds, is_sensor);
    if (columns_.names.empty() || sensors == 0) return true;
    const ChannelNames* const wanted = options_.wanted;
    return wanted && !wanted->from_header &&
           sensors + std::ranges::count(columns_.kinds, ColumnKind::empty) ==
               wanted->before_selection;
  }

  void take_first_time() {
    for (Index column = 0; column < columns_.count() && choice_.time.empty(); ++column) {
      if (open_[column] && columns_.kinds[column] == ColumnKind::time) take_as_time(column);
    }
  }

  void note_the_rest() {
    std::vector<std::string> left_out;
    for (Index column = 0; column < columns_.count(); ++column) {
      const ColumnKind kind = columns_.kinds[column];
      const bool is_the_time = !options_.time && contains(choice_.time, column);
      if (is_the_time || (open_[column] && (kind != ColumnKind::empty || columns_.named(column)))) {
        const char* const why = is_the_time                   ? "the time"
                                : kind == ColumnKind::counter ? "a row counter"
                                : kind == ColumnKind::text    ? "text"
                                : kind == ColumnKind::empty   ? "no values"
                                                              : "another time";
        left_out.push_back(fmt::format("{} ({})", columns_.describe(column), why));
      }
    }
    if (!left_out.empty()) choice_.notes.push_back("not read as sensors: " + first_few(left_out));

    const auto ramp = std::find_if(choice_.sensors.begin(), choice_.sensors.end(),
                                   [&](Index c) { return columns_.kinds[c] == ColumnKind::ramp; });
    if (ramp != choice_.sensors.end()) {
      choice_.notes.push_back(fmt::format(
          "{0} rises in equal steps; if it is no sensor, pass --time {1} or --exclude {1}",
          columns_.describe(*ramp), *ramp));
    }
  }

  void check_count() const {
    if (choice_.sensors.empty()) {
      refuse(file_, "no column is left to read as a sensor; choose some with --columns");
    }
    if (std::ssize(choice_.sensors) > max_channels) {
      refuse_channels(file_, std::ssize(choice_.sensors), options_);
    }
  }

  void name_sensors() {
    if (columns_.names.empty()) return;
    std::map<std::string, Index> owners;
    for (Index column = 0; column < columns_.count(); ++column) {
      // A namesake that the user has not ruled out makes a chosen column ambiguous.
      const bool rival = open_[column] && options_.columns.empty();
      if (rival && is_sensor(columns_.kinds[column])) owners.emplace(name_of(column), column);
    }
    for (const Index column : choice_.sensors) {
      const auto [owner, fresh] = owners.emplace(name_of(column), column);
      if (!fresh) {
        refuse(file_, "columns {} and {} are both named {}; rename one, or pass --exclude {}",
               owner->second, column, cited(owner->first), column);
      }
      if (choice_.names.size() < choice_.sensors.size()) choice_.names.push_back(owner->first);
    }
  }

  const std::filesystem::path& file_;
  const Columns& columns_;
  const ReadOptions& options_;
  std::vector<bool> open_;                               // Neither taken nor excluded.
  std::unordered_multimap<std::string, Index> by_name_;  // In lower case.
  ColumnChoice choice_;
};

std::vector<std::string> read_as_text(const Stream& column, RowRange range) {
  return with_type(column.precision(), [&]<class T>(T) {
    std::vector<T> values(range.count);
    column.read(range, values.data());
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const T value : values) texts.push_back(std::isfinite(value) ? fmt::to_string(value) : "");
    return texts;
  });
}

}  // namespace

std::string Columns::describe(Index column) const {
  return "column " + (named(column) ? cited(names[column]) : std::to_string(column));
}

ColumnChoice choose_columns(const std::filesystem::path& file, const Columns& columns,
                            const ReadOptions& options) {
  return Chooser(file, columns, options).choose();
}

void refuse_channels(const std::filesystem::path& file, Index count, const ReadOptions& options) {
  refuse(file, "has {} channels and the limit is {}; {}", count, max_channels,
         options.transpose ? "drop --transpose if each column is a sensor"
                           : "pass --transpose if each row is a sensor, or choose with --columns");
}

Recording choose_from_array(const std::filesystem::path& file, const Stream& array,
                            std::vector<std::string> names, const ReadOptions& options,
                            TimeReader times) {
  Columns columns{std::vector(array.channels(), ColumnKind::sensor), std::move(names)};
  for (Index c = 0; c < std::ssize(columns.names); ++c) {
    if (is_time_name(columns.names[c])) columns.kinds[c] = ColumnKind::time;
  }
  ColumnChoice choice = choose_columns(file, columns, options);
  if (!choice.time.empty()) times = times_in(array.select(choice.time));
  const RowRange rows = choose_rows(file, options, array.rows(), times);
  return with_times_checked(file,
                            {choice.pick_from(array.slice(rows)),
                             rows.first,
                             std::move(times),
                             std::move(choice.notes),
                             {{{0, array.rows()}}}},
                            options);
}

TimeReader times_in(const Stream& column) {
  return [column](RowRange range) { return read_as_text(column, range); };
}

Stream ColumnChoice::pick_from(const Stream& every_column) const {
  const bool all_in_order = std::ssize(sensors) == every_column.channels() &&
                            std::is_sorted(sensors.begin(), sensors.end());
  const Stream picked = all_in_order ? every_column : every_column.select(sensors);
  return names.empty() ? picked : picked.with_channel_names(names);
}

}  // namespace eigenwatch::io
