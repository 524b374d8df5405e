#include "io/arrays/npy_header.hpp"

#include "io/refuse.hpp"

namespace eigenwatch::io {
namespace {

constexpr Index max_header_bytes = 64 << 10;

/// The header's Python dictionary.
class Dictionary {
 public:
  Dictionary(const std::filesystem::path& file, std::string text)
      : file_(file), text_(std::move(text)) {
    std::erase(text_, ' ');
    std::replace(text_.begin(), text_.end(), '"', '\'');
  }

  [[noreturn]] void refuse_key(std::string_view key) const {
    refuse(file_, "its .npy header is damaged at \"{}\"; save it again", key);
  }

  /// All that follows the key and its colon.
  std::string_view after(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const std::size_t at = text_.find(label);
    if (at == text_.npos) refuse_key(key);
    return std::string_view(text_).substr(at + label.size());
  }

  /// The key's value without the marks around it.
  std::string_view between(std::string_view key, char open, char close) const {
    const std::string_view rest = after(key);
    const std::size_t end = rest.find(close, 1);
    if (!rest.starts_with(open) || end == rest.npos) refuse_key(key);
    return rest.substr(1, end - 1);
  }

 private:
  const std::filesystem::path& file_;
  std::string text_;
};

void read_type(const std::filesystem::path& file, const Dictionary& entries, NpyHeader& header) {
  if (entries.after("descr").starts_with('[')) {
    refuse(file, "holds records, not plain numbers; save the sensors as a 2-D array");
  }
  const std::string_view full = entries.between("descr", '\'', '\'');
  const std::string_view type = full.substr(full.find_first_of("<>|=") == 0 ? 1 : 0);
  constexpr std::string_view real[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                       "u4", "u8", "f2", "f4", "f8", "f16"};
  if (std::find(std::begin(real), std::end(real), type) == std::end(real)) {
    refuse(file, "holds values of type {}, not real numbers; save it with astype(float)",
           cited(full));
  }
  header.big_endian = full.starts_with('>');
  header.kind = type[0];
  header.value_bytes = parse_whole<Index>(type.substr(1)).value();
}

std::vector<Index> read_shape(const Dictionary& entries) {
  std::vector<Index> shape;
  for (std::string_view rest = entries.between("shape", '(', ')'); !rest.empty();) {
    std::string_view length = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(length.size() + 1, rest.size()));
    if (length.ends_with('L')) length.remove_suffix(1);  // As Python 2 wrote them.
    shape.push_back(parse_whole<Index>(length).value_or(-1));
    if (shape.back() < 0) entries.refuse_key("shape");
  }
  return shape;
}

void check_size(const InputFile& file, const NpyHeader& header) {
  if (header.shape.empty() || header.shape.size() > 3) {
    refuse(file.path(), "has {} dimensions; save rows by channels, or streams by rows by channels",
           header.shape.size());
  }
  const std::string shape = fmt::format("{}", fmt::join(header.shape, " x "));
  const Index held = (file.size() - header.data_offset) / header.value_bytes;
  Index room = held;  // Dividing cannot overflow, as multiplying the lengths could.
  for (const Index length : header.shape) {
    if (length == 0) refuse(file.path(), "is an empty array ({})", shape);
    room /= length;
  }
  if (room == 0) {
    refuse(file.path(),
           "is truncated: its header claims {} values, but it holds only {}; copy or "
           "save it again",
           shape, held);
  }
}

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  constexpr Index version_offset = 6;
  constexpr Index length_offset = 8;
  const std::string start = file.read_up_to(0, length_offset + 4);
  if (start.empty()) refuse(file.path(), "is empty");
  if (!start.starts_with(npy_magic.substr(0, start.size()))) {
    refuse(file.path(), "does not start like a .npy file; save it with numpy.save");
  }
  const auto refuse_truncated = [&] {
    refuse(file.path(), "is truncated within its header; copy or save it again");
  };
  if (std::ssize(start) < length_offset + 4) refuse_truncated();
  const int version = static_cast<unsigned char>(start[version_offset]);
  if (version < 1 || version > 3) {
    refuse(file.path(), "is in version {} of the .npy format; versions 1 to 3 are read", version);
  }

  const Index length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  start.copy(reinterpret_cast<char*>(&length), length_bytes, length_offset);
  NpyHeader header;
  header.data_offset = length_offset + length_bytes + length;
  if (header.data_offset > file.size()) refuse_truncated();
  if (length > max_header_bytes) {
    refuse(file.path(), "has a header of {} bytes and the limit is {}", length, max_header_bytes);
  }

  const Dictionary entries(file.path(), file.read_up_to(length_offset + length_bytes, length));
  read_type(file.path(), entries, header);
  const std::string_view order = entries.after("fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) entries.refuse_key("fortran_order");
  header.shape = read_shape(entries);
  check_size(file, header);
  return header;
}

}  // namespace eigenwatch::io
