#include "cli/manifest.hpp"

#include "cli/folders.hpp"
#include "io/input_file.hpp"
#include "io/refuse.hpp"
#include "io/text/cells.hpp"
#include "io/text/lines.hpp"

namespace eigenwatch::cli {
namespace {

constexpr Index max_manifest_bytes = 256 << 20;

struct Columns {
  io::Dialect dialect;
  std::size_t name = 0;
  std::size_t path = 1;
  std::size_t count = 2;
  bool from_header = false;
};

/// A name seldom holds a tab or a semicolon, but may well hold a comma.
Columns columns_of(std::string_view first_line) {
  Columns columns;
  for (const char separator : {',', ';', '\t'}) {
    if (io::split(first_line, {separator}).size() > 1) columns.dialect = {separator};
  }
  const io::Cells cells = io::split(first_line, columns.dialect);
  const auto find = [&](std::string_view word) -> std::size_t {
    const auto is_word = [&](std::string_view cell) { return io::equal_but_for_case(cell, word); };
    return std::ranges::find_if(cells, is_word) - cells.begin();
  };
  if (std::max(find("name"), find("path")) == cells.size()) return columns;
  return {columns.dialect, find("name"), find("path"), cells.size(), true};
}

Request parse_line(const std::filesystem::path& manifest, const io::Line& line,
                   const Columns& columns) {
  io::Cells cells = io::split(line.text, columns.dialect);
  while (cells.size() > columns.count && cells.back().empty()) cells.pop_back();
  if (cells.size() > columns.count || cells.size() <= std::max(columns.name, columns.path) ||
      cells[columns.path].empty() || line.text.find('\0') != line.text.npos) {
    io::refuse(manifest, "line {} should be name,path but reads {}", line.number,
               io::cited(line.text));
  }
  const std::filesystem::path path = io::unquote(cells[columns.path]);
  const std::filesystem::path beside = manifest.parent_path() / path;
  return {io::unquote(cells[columns.name]), is_there(beside) ? beside : path};
}

}  // namespace

std::vector<Request> read_manifest(const std::filesystem::path& manifest) {
  const io::InputFile file(manifest);
  if (file.size() > max_manifest_bytes) {
    io::refuse(manifest, "is over the limit of {} MiB for a manifest", max_manifest_bytes >> 20);
  }
  const std::string text = file.read_up_to(0, file.size());
  std::vector<Request> requests;
  std::optional<Columns> columns;
  std::string_view header;
  for (io::LineCursor cursor(io::without_byte_order_mark(text)); !cursor.done();) {
    const io::Line line = cursor.next();
    if (io::kind_of_line(line.text) != io::LineKind::content) continue;
    if (!columns && columns.emplace(columns_of(line.text)).from_header) header = line.text;
    if (line.text != header) requests.push_back(parse_line(manifest, line, *columns));
  }
  if (requests.empty()) io::refuse(manifest, "lists no streams");
  return requests;
}

}  // namespace eigenwatch::cli
