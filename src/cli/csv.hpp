// Results as CSV. Numbers are the shortest that read back exactly, and text stays text.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "eigenwatch/model.hpp"
#include "io/recording.hpp"

namespace eigenwatch::cli {

struct Table {
  /// NaN is written as an empty cell.
  struct Numbers {
    Values values;
    Index offset = 0;
    Index stride = 1;
  };
  struct Constant {
    std::string text;
  };
  struct Flags {
    Array<std::uint8_t> values;
  };
  /// A negative index is written as an empty cell.
  struct Labels {
    Array<std::int32_t> indices;
    std::vector<std::string> cells;
  };
  struct Column {
    std::string name;
    std::variant<Numbers, Constant, Flags, Labels> cells;
  };

  Index rows = 0;
  std::vector<Column> columns = {};

  /// The columns `row` and `time` come first where these are set.
  std::optional<Index> first_row = {};
  io::TimeReader times = {};
};

Table table_of(const Scores& scores, const Model& model);
Table table_of(const Matrix& matrix, const std::vector<std::string>& names);

using Sink = std::function<void(std::string_view)>;

void write_header(const Table& table, const Sink& sink);
/// Formats in parallel; the sink gets the text in order, from one thread at a time.
void write_rows(const Table& table, const Sink& sink);

}  // namespace eigenwatch::cli
