// Atomic writing: a file grows under a hidden name, then takes the place of its target.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string_view>

#include "eigenwatch/model_file.hpp"
#include "io/input_file.hpp"

namespace eigenwatch::io {

[[noreturn]] void refuse_to_write(const std::filesystem::path& target, int error = errno);

/// Writes every byte, or throws Error naming `target`.
void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& target);

/// Every call throws Error on failure. A file that was never published is removed.
class StagedFile {
 public:
  /// It grows in `folder`, which must be in the file system of its target.
  StagedFile(std::filesystem::path target, const std::filesystem::path& folder);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::string_view bytes);
  /// Waits until the bytes would survive a power cut. It may come after close().
  void sync();
  /// Ends the writing, and frees the descriptor of a file that is published later.
  void close();
  /// Of two writers that refuse to overwrite, exactly one succeeds.
  void publish(IfExists if_exists);
  /// Publishes only if the target is still this version, or still absent, and returns whether it
  /// was. Of two writers that expect the same version, exactly one succeeds.
  bool publish_over(const std::optional<FileVersion>& expected);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// StagedFile::sync for every file in the folder's file system: one wait on the disk, not one each.
void sync_all(const std::filesystem::path& folder);

}  // namespace eigenwatch::io
