#include "io/formats/mat_elements.hpp"

#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "io/formats/formats.hpp"

namespace eigenwatch::io {
namespace {

constexpr Index tag_bytes = 8;

/// The first words of an element: enough for an array's flags, shape and name, and its values' tag.
struct ElementStart {
  std::array<std::uint32_t, 128> words{};
  bool swapped = false;

  char* bytes() { return reinterpret_cast<char*>(words.data()); }
  Index word(Index i) const {
    return i >= std::ssize(words) ? 0 : swapped ? __builtin_bswap32(words[i]) : words[i];
  }

  /// A part of up to four bytes keeps its length in the upper half of its type's word.
  Index count_values() const {
    Index at = 2;
    for (int part = 0; part < 3; ++part)
      at += 2 + (word(at) >> 16 ? 0 : (word(at + 1) + 7) / 8 * 2);
    const Index type = word(at) & 0xFFFF;
    if (type > MAT_T_UINT64) return 0;
    const auto each = static_cast<Index>(Mat_SizeOf(static_cast<matio_types>(type)));
    return each == 0 ? 0 : (word(at) >> 16 ? word(at) >> 16 : word(at + 1)) / each;
  }
};

}  // namespace

std::vector<MatElement> list_elements(const std::string& path) {
  constexpr Index header_bytes = 128;
  constexpr Index most_compression = 1032;  // Of deflate.
  const auto file_bytes = static_cast<Index>(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  ElementStart start{.swapped = file.seekg(header_bytes - 2).get() == 'M'};

  std::vector<MatElement> elements;
  for (Index at = header_bytes; at + tag_bytes <= file_bytes;) {
    file.seekg(at).read(start.bytes(), std::min<Index>(sizeof start.words, file_bytes - at));
    MatElement element{at + tag_bytes, start.word(1), start.word(0) == MAT_T_COMPRESSED};
    at = element.offset + element.stored_bytes;
    if (at > file_bytes) fail_truncated(at, file_bytes);
    if (element.compressed) {
      std::array<char, 2048> packed{};
      file.seekg(element.offset)
          .read(packed.data(), std::min(element.stored_bytes, std::ssize(packed)));
      uLongf wanted = sizeof start.words;
      uncompress(reinterpret_cast<Bytef*>(start.bytes()), &wanted,
                 reinterpret_cast<Bytef*>(packed.data()), packed.size());
    }
    element.bytes = std::min(start.word(1), most_compression * element.stored_bytes);
    element.values = std::min(start.count_values(), element.bytes);
    elements.push_back(element);
    require_few_enough(elements.size());
  }
  return elements;
}

bool is_intact(const std::string& path, const MatElement& element) {
  constexpr Index piece_bytes = 1 << 16;
  std::ifstream file(path, std::ios::binary);
  file.seekg(element.offset);
  std::vector<char> packed(piece_bytes);
  std::vector<Bytef> unpacked(piece_bytes);
  z_stream stream{};
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.avail_in = file.read(packed.data(), piece_bytes).gcount();
      stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    }
    stream.next_out = unpacked.data();
    stream.avail_out = piece_bytes;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

}  // namespace eigenwatch::io
