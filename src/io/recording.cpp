#include "io/recording.hpp"

#include "io/npy.hpp"
#include "io/refuse.hpp"
#include "io/text/reader.hpp"

namespace eigenwatch::io {

std::optional<Bounds> Bounds::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos) return std::nullopt;
  const std::string_view left = text.substr(0, colon);
  const std::string_view right = text.substr(colon + 1);
  const Index first = left.empty() ? 0 : parse_whole<Index>(left).value_or(-1);
  const std::optional<Index> end = parse_whole<Index>(right);
  if (first < 0 || (!right.empty() && end.value_or(0) <= first)) return std::nullopt;
  return Bounds{first, end};
}

bool is_npy(const std::filesystem::path& file) {
  return equal_but_for_case(file.extension().native(), ".npy") ||
         InputFile(file).read_up_to(0, std::ssize(npy_magic)) == npy_magic;
}

Recording read_file(const std::filesystem::path& file, const ReadOptions& options) {
  if (!is_npy(file)) return read_text(file, options);
  const NpyArray array(file);
  if (array.is_fleet()) refuse(file, "holds a fleet of streams; give it as an input of its own");
  return array.read(0, options);
}

Stream in_memory(const Stream& stream) {
  if (stream.view() != nullptr) return stream;
  Matrix values = Matrix::uninitialised(stream.precision(), stream.rows(), stream.channels());
  const ChannelNames names = stream.channel_names();
  const Stream kept = names.from_header ? Stream(values).with_channel_names(names.names) : values;
  if (kept.channel_names() != names) return stream;
  stream.read({0, stream.rows()}, values.values.data());
  return kept.named(stream.name());
}

RowRange choose_rows(const std::filesystem::path& file, Bounds bounds, Index available) {
  if (bounds.first >= available) {
    refuse(file, "has {}, so --rows cannot start at {}", counted(available, "row"), bounds.first);
  }
  return {bounds.first, std::min(bounds.end.value_or(available), available) - bounds.first};
}

}  // namespace eigenwatch::io
