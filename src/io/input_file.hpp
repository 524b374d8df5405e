// Reading at any offset, from any thread. Nothing is mapped: mapped pages count as resident, and a
// mapped file that shrinks kills the process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "eigenwatch/array.hpp"
#include "io/hash.hpp"

namespace eigenwatch::io {

/// The same for every path that leads to one file.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

/// Nothing where the path leads nowhere.
std::optional<FileId> identify(const std::filesystem::path& path);

/// Changes whenever the file is written or replaced.
struct FileVersion {
  FileId id;
  Index size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds.

  bool operator==(const FileVersion&) const = default;
};

/// Nothing where the path leads nowhere.
std::optional<FileVersion> version_of(const std::filesystem::path& path);

/// A fingerprint covers every byte of a file up to this size, and as many bytes of a longer one.
inline constexpr Index fingerprint_bytes = 64 << 10;

/// What to keep of a file between reads, since a fleet has more files than a process may hold open.
struct FileRef {
  std::filesystem::path path;
  FileId id;
  Index size = 0;
};

class InputFile {
 public:
  /// Throws Error unless the path leads to a regular file.
  explicit InputFile(std::filesystem::path path);
  /// Throws Error if the path now leads to another file.
  explicit InputFile(const FileRef& known);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const FileRef& ref() const { return ref_; }
  const std::filesystem::path& path() const { return ref_.path; }
  /// As it was when first opened; what has been appended since is not seen.
  Index size() const { return ref_.size; }

  /// Throws Error unless every byte is there.
  void read(Index offset, Index bytes, void* destination) const;
  /// Stops at the end of the file.
  std::string read_up_to(Index offset, Index bytes) const;
  /// Of the bytes before `end`, sampled evenly from the first to the last.
  Hash fingerprint(Index end) const;

 private:
  FileRef ref_;
  int descriptor_;
};

}  // namespace eigenwatch::io
