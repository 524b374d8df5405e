#include "cli/csv.hpp"

#include <fmt/compile.h>

#include <cmath>

#include "core/parallel.hpp"
#include "core/precision.hpp"
#include "io/strings.hpp"

namespace eigenwatch::cli {
namespace {

constexpr Index cells_per_block = 1 << 14;
constexpr std::size_t widest_number = 32;

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

char* put(char* out, const Table::Numbers& numbers, Index row) {
  return with_type(numbers.values.precision(), [&]<class T>(T) {
    const T value =
        static_cast<const T*>(numbers.values.data())[numbers.offset + row * numbers.stride];
    return std::isnan(value) ? out : fmt::format_to(out, FMT_COMPILE("{}"), value);
  });
}

char* put(char* out, const Table::Constant& constant, Index) { return put(out, constant.text); }

char* put(char* out, const Table::Flags& flags, Index row) {
  return put(out, flags.values[row] ? "1" : "0");
}

char* put(char* out, const Table::Labels& labels, Index row) {
  return labels.indices[row] < 0 ? out : put(out, labels.cells[labels.indices[row]]);
}

/// Enough for a line without its time.
std::size_t widest_line(const Table& table) {
  std::size_t bytes = (table.columns.size() + 2) * widest_number;
  for (const Table::Column& column : table.columns) {
    const auto* const labels = std::get_if<Table::Labels>(&column.cells);
    if (!labels) continue;
    const auto shorter = [](const auto& a, const auto& b) { return a.size() < b.size(); };
    bytes += std::max_element(labels->cells.begin(), labels->cells.end(), shorter)->size();
  }
  return bytes;
}

void format_block(const Table& table, RowRange range, fmt::memory_buffer& text) {
  const Timeline& timeline = table.timeline;
  const std::size_t room = widest_line(table);
  std::vector<std::string> times;
  if (timeline.times) times = timeline.times({table.first_row + range.first, range.count});

  text.clear();
  for (Index row = range.first; row < range.end(); ++row) {
    const std::string time = timeline.times ? as_cell(times[row - range.first]) : "";
    text.reserve(text.size() + room + time.size());
    char* out = text.end();
    if (table.numbered) {
      out = fmt::format_to(out, FMT_COMPILE("{},"), timeline.number_of(table.first_row + row));
    }
    if (timeline.times) out = put(put(out, time), ",");
    for (const Table::Column& column : table.columns) {
      out = std::visit([&](const auto& cells) { return put(out, cells, row); }, column.cells);
      *out++ = ',';
    }
    out[-1] = '\n';
    text.resize(out - text.data());
  }
}

}  // namespace

std::string as_cell(std::string_view text) {
  std::string cell = io::printable(text);
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != cell.npos && cell.find_first_of("=+-@") == first && !io::parse_whole<double>(cell)) {
    cell.insert(0, 1, '\'');
  }
  if (cell.find_first_of(",;\"") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string as_cell(double number) { return std::isnan(number) ? "" : fmt::to_string(number); }

Table table_of(const Scores& scores, const Model& model) {
  Table::Labels culprits{scores.top_channel, model.channels.names};
  for (std::string& name : culprits.cells) name = as_cell(name);

  Table table{scores.score.size(),
              {{"score", Table::Numbers{scores.score}},
               {"limit", Table::Constant{fmt::to_string(scores.limit)}},
               {"alarm", Table::Flags{scores.alarm}},
               {"top_channel", std::move(culprits)}}};
  std::vector<Statistic> statistics = scores.statistics;
  if (model.options.method == Method::pca) statistics.push_back(pca_likelihood(model, scores));
  for (const auto& [name, values, limit] : statistics) {
    table.columns.push_back({name, Table::Numbers{values}});
    table.columns.push_back({name + "_limit", Table::Constant{fmt::to_string(limit)}});
  }
  return table;
}

Table table_of(const Matrix& matrix, const std::vector<std::string>& names) {
  Table table{matrix.rows};
  for (Index c = 0; c < matrix.columns; ++c) {
    table.columns.push_back({names[c], Table::Numbers{matrix.values, c, matrix.columns}});
  }
  return table;
}

void write_header(const Table& table, const Sink& sink) {
  std::string line = table.numbered ? "row," : "";
  if (table.timeline.times) line += "time,";
  for (const Table::Column& column : table.columns) line += as_cell(column.name) + ',';
  line.back() = '\n';
  sink(line);
}

void write_rows(const Table& table, const Sink& sink) {
  const Index block_rows = cells_per_block / std::ssize(table.columns) + 1;
  const Index blocks = (table.rows + block_rows - 1) / block_rows;
  const Index blocks_per_round = std::clamp(4 * available_threads(), 16, 64);

  // While one round of blocks is formatted, the round before it is written.
  std::vector<fmt::memory_buffer> formatting;
  std::vector<fmt::memory_buffer> writing;
  for (Index first = 0; first < blocks || !writing.empty(); first += blocks_per_round) {
    formatting.resize(std::clamp<Index>(blocks - first, 0, blocks_per_round));
    const Index writers = writing.empty() ? 0 : 1;
    parallel_for(writers + std::ssize(formatting), [&](Index task) {
      if (task < writers) {
        for (const fmt::memory_buffer& text : writing) sink({text.data(), text.size()});
        return;
      }
      const Index row = (first + task - writers) * block_rows;
      format_block(table, {row, std::min(block_rows, table.rows - row)},
                   formatting[task - writers]);
    });
    std::swap(formatting, writing);
  }
}

}  // namespace eigenwatch::cli
