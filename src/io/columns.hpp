// Which columns of a file are the sensors and which hold the time, given what the reader found in
// them and what the user asked for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/recording.hpp"

namespace eigenwatch::io {

enum class ColumnKind {
  sensor,
  ramp,     ///< A sensor, for all that its name says, but it rises in equal steps.
  counter,  ///< Row numbers.
  time,
  clock,  ///< The time of day for the date in the column before.
  text,
  empty,
};

/// Sensors and others together.
inline constexpr Index max_columns = Index{1} << 20;

struct Columns {
  std::vector<ColumnKind> kinds;
  std::vector<std::string> names = {};  ///< One per column, or none without a header.

  Index count() const { return std::ssize(kinds); }
  bool named(Index column) const { return column < std::ssize(names) && !names[column].empty(); }
  /// For messages: `column "strain"` or `column 3`.
  std::string describe(Index column) const;
};

struct ColumnChoice {
  std::vector<Index> sensors;
  std::vector<std::string> names;  ///< One per sensor, or none without a header.
  std::vector<Index> time;         ///< None, one, or a date and a time of day.
  std::vector<std::string> notes;

  /// The sensors, under their names or else their column numbers.
  Stream pick_from(const Stream& every_column) const;
};

ColumnChoice choose_columns(const std::filesystem::path& file, const Columns& columns,
                            const ReadOptions& options);

[[noreturn]] void refuse_channels(const std::filesystem::path& file, Index count,
                                  const ReadOptions& options);

/// Applies the options to a stream whose columns all hold numbers. `times` serve unless a
/// column is chosen as the time.
Recording choose_from_array(const std::filesystem::path& file, const Stream& array,
                            std::vector<std::string> names, const ReadOptions& options,
                            TimeReader times = {});

/// The numbers of a single channel as times.
TimeReader times_in(const Stream& column);

}  // namespace eigenwatch::io
