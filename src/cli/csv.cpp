#include "cli/csv.hpp"

#include "cli/digits.hpp"
#include "core/parallel.hpp"
#include "core/precision.hpp"
#include "io/strings.hpp"

namespace eigenwatch::cli {
namespace {

constexpr Index cells_per_block = 1 << 14;

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

/// Whether it is a cell as it stands, as nearly every time is.
bool is_plain(std::string_view text) {
  const auto plain = [](char c) {
    return c >= ' ' && c <= '~' && c != ',' && c != ';' && c != '"';
  };
  return !text.empty() && io::is_digit(text[0]) && std::ranges::all_of(text, plain);
}

template <Real T>
struct NumberCells {
  const T* values;
  Index stride;

  char* operator()(char* out, Index row) const { return put_number(out, values[row * stride]); }
};

struct FlagCells {
  const std::uint8_t* values;

  char* operator()(char* out, Index row) const {
    *out = values[row] != 0 ? '1' : '0';
    return out + 1;
  }
};

struct LabelCells {
  const Table::Labels* labels;

  char* operator()(char* out, Index row) const {
    const std::int32_t index = labels->indices[row];
    return index < 0 ? out : put(out, labels->cells[index]);
  }
};

/// A line as the cells that vary, each with the text that follows it up to the next.
class LineFormat {
 public:
  explicit LineFormat(const Table& table) {
    for (const Table::Column& column : table.columns) {
      std::visit([&](const auto& cells) { add(cells); }, column.cells);
      pieces_.back().after += ',';
    }
    pieces_.back().after.back() = '\n';
    for (Piece& piece : pieces_) {
      piece.after_size = piece.after.size();
      piece.after.resize((piece.after_size / copy_size + 1) * copy_size);
      room_ += room_for_number + piece.after.size();
    }
  }

  /// Enough for a line with its row number, but without its time.
  std::size_t room() const { return room_; }

  char* put_cells(char* out, Index row) const {
    for (const Piece& piece : pieces_) {
      out = std::visit([&](const auto& cells) { return cells(out, row); }, piece.cells);
      for (std::size_t done = 0; done < piece.after_size; done += copy_size) {
        std::memcpy(out + done, piece.after.data() + done, copy_size);
      }
      out += piece.after_size;
    }
    return out;
  }

 private:
  /// A copy of a fixed size is one or two instructions, and any other a call.
  static constexpr std::size_t copy_size = 32;

  struct Piece {
    std::variant<NumberCells<float>, NumberCells<double>, FlagCells, LabelCells> cells;
    std::string after = {};
    std::size_t after_size = 0;
  };

  void add(const Table::Numbers& numbers) {
    with_type(numbers.values.precision(), [&]<class T>(T) {
      const T* const values = static_cast<const T*>(numbers.values.data());
      pieces_.push_back({NumberCells<T>{values + numbers.offset, numbers.stride}});
    });
  }
  void add(const Table::Constant& constant) { pieces_.back().after += constant.text; }
  void add(const Table::Flags& flags) { pieces_.push_back({FlagCells{flags.values.data()}}); }
  void add(const Table::Labels& labels) {
    pieces_.push_back({LabelCells{&labels}});
    room_ += std::ranges::max(labels.cells, {}, &std::string::size).size();
  }

  std::vector<Piece> pieces_;
  std::size_t room_ = room_for_number;
};

void format_block(const Table& table, const LineFormat& format, RowRange range,
                  fmt::memory_buffer& text) {
  const Timeline& timeline = table.timeline;
  std::vector<std::string> times;
  if (timeline.times) times = timeline.times({table.first_row + range.first, range.count});
  std::size_t room = range.count * format.room();
  for (std::string& time : times) {
    if (!is_plain(time)) time = as_cell(time);
    room += time.size();
  }

  text.clear();
  text.reserve(room);
  char* out = text.data();
  for (Index row = range.first; row < range.end(); ++row) {
    if (table.numbered) {
      out = fmt::format_to(out, FMT_COMPILE("{}"), timeline.number_of(table.first_row + row));
      *out++ = ',';
    }
    if (!times.empty()) {
      out = put(out, times[row - range.first]);
      *out++ = ',';
    }
    out = format.put_cells(out, row);
  }
  text.resize(out - text.data());
}

}  // namespace

std::string as_cell(std::string_view text) {
  if (is_plain(text)) return std::string(text);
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

std::string as_cell(double number) {
  char text[room_for_number];
  return {text, put_number(text, number)};
}

Table table_of(const Scores& scores, const Model& model) {
  Table::Labels culprits{scores.top_channel, model.channels.names};
  for (std::string& name : culprits.cells) name = as_cell(name);

  Table table{scores.score.size(),
              {{"score", Table::Numbers{scores.score}},
               {"limit", Table::Constant{fmt::to_string(scores.limit)}},
               {"alarm", Table::Flags{scores.alarm}},
               {"top_channel", std::move(culprits)}}};
  if (scores.out_of_range.size() > 0) {
    table.columns.push_back({"out_of_range", Table::Flags{scores.out_of_range}});
  }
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
  const LineFormat format(table);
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
      format_block(table, format, {row, std::min(block_rows, table.rows - row)},
                   formatting[task - writers]);
    });
    std::swap(formatting, writing);
  }
}

}  // namespace eigenwatch::cli
