// A stream as read from files, whatever their format, with what a report on it needs.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/stream.hpp"
#include "io/hash.hpp"

namespace eigenwatch::io {

/// From `first` up to but not including `end`, which may lie past the last one.
struct Bounds {
  Index first = 0;
  std::optional<Index> end = {};

  /// Reads "A:B", "A:" or ":B".
  static std::optional<Bounds> parse(std::string_view text);
};

/// Each of these is worked out from the file unless it is set.
struct TextOptions {
  std::optional<char> separator = {};     ///< A space stands for any run of blanks.
  std::optional<char> decimal = {};       ///< A point or a comma.
  std::optional<Index> header_line = {};  ///< From 1, or no_header.
};

inline constexpr Index no_header = 0;

/// A place between two lines of a text file, from which reading can go on once the file has grown.
struct Bookmark {
  Index offset = 0;
  Index row = 0;
  Index line = 0;
  Hash fingerprint = 0;  ///< Of the bytes before it.

  bool operator==(const Bookmark&) const = default;
};

struct ReadOptions {
  std::vector<std::string> columns = {};  ///< Names, numbers from 0, or ranges of numbers.
  std::vector<std::string> exclude = {};  ///< Likewise.
  std::optional<std::string> time = {};   ///< A name or a number.
  std::vector<std::string> missing = {};  ///< Values that mark a gap.
  Bounds rows = {};
  bool transpose = false;
  TextOptions text = {};
  /// The bytes that a reader may keep. Anything larger is read again whenever it is needed.
  Index memory = Index{1} << 30;
  /// A model's channels. Where the file has them all, they are the sensors.
  const ChannelNames* wanted = nullptr;
  /// Text may be half written, so a last line that looks cut off is left for later. Rows are
  /// parsed only when they are read.
  bool growing = false;
  /// With `growing`: the rows before this place are counted, but cannot be read.
  std::optional<Bookmark> start = {};
};

/// The times, as written, of a range of the input's rows.
using TimeReader = std::function<std::vector<std::string>(RowRange)>;

/// One of a recording's files.
struct Part {
  RowRange rows;                       ///< All of them, as the input numbers them.
  bool open_ended = false;             ///< Its last line has no line end, so it may yet change.
  std::function<Bookmark()> end = {};  ///< Empty unless it is text that can be read on from there.
};

struct Recording {
  Stream stream;
  Index first_row = 0;    ///< The input's number for the stream's first row.
  TimeReader times = {};  ///< Empty where the input has no time.
  std::vector<std::string> notes = {};
  std::vector<Part> parts = {};
};

/// Goes by the extension, in any case, or else by the first bytes.
bool is_npy(const std::filesystem::path& file);

/// Reads delimited text, or a `.npy` array of one stream. Like every reader, it throws an Error
/// that names the file.
Recording read_file(const std::filesystem::path& file, const ReadOptions& options = {});

/// Joins consecutive parts, which must have the same channels and times that do not overlap.
Recording read_parts(const std::filesystem::path& folder,
                     const std::vector<std::filesystem::path>& paths, const ReadOptions& options);

/// The same stream, read once and kept. One whose columns were chosen by number stays as it is, so
/// that they keep those numbers.
Stream in_memory(const Stream& stream);

/// The chosen rows of an input that has `available`. Throws Error if there are none.
RowRange choose_rows(const std::filesystem::path& file, Bounds bounds, Index available);

}  // namespace eigenwatch::io
