// Atomic writing: a file grows under a hidden name beside its target, then takes the target's
// place.
#pragma once

#include <filesystem>
#include <string_view>

#include "eigenwatch/model_file.hpp"

namespace eigenwatch::io {

/// Writes every byte, or throws Error naming `target`.
void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& target);

/// Every call throws Error on failure. A file that was never published is removed.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::string_view bytes);
  /// Waits until the bytes would survive a power cut.
  void sync();
  /// Ends the writing, and frees the descriptor of a file that is published later.
  void close();
  /// Of two writers that refuse to overwrite, exactly one succeeds.
  void publish(IfExists if_exists);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// StagedFile::sync for every file in the folder's file system: one wait on the disk, not one each.
void sync_all(const std::filesystem::path& folder);

}  // namespace eigenwatch::io
