// What each column of a text file holds. The first rows settle most columns; one in which they show
// neither numbers nor times is followed through the whole file, since its sensor may start late.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "io/columns.hpp"
#include "io/text/layout.hpp"
#include "io/text/tally.hpp"

namespace eigenwatch::io {

class ColumnSurvey {
 public:
  ColumnSurvey(const Sample& sample, const Layout& layout, const CellReader& reader);

  /// Safe to call from several threads at once.
  void add(std::span<const Line> rows);
  /// Without the unnamed empty columns at the end.
  Columns columns() const;

 private:
  ColumnKind kind_of(Index column) const;
  std::string_view name_of(Index column) const;

  const CellReader& reader_;
  std::vector<std::string> names_;
  std::vector<Cells> first_rows_;
  std::vector<Tally> tallies_;
  std::vector<Index> unsettled_;
  std::mutex mutex_;
};

}  // namespace eigenwatch::io
