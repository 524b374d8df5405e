#include "io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "eigenwatch/result.hpp"

namespace eigenwatch::io {
namespace {

bool rename_unless_taken(const char* from, const char* to) {
  if (::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
  // Network file systems lack the flag, but a hard link is just as exclusive.
  return (errno == EINVAL || errno == ENOSYS) && ::link(from, to) == 0 && ::unlink(from) == 0;
}

/// Excludes other holders while it lives, where the file system has locks.
class FileLock {
 public:
  // Network file systems lock only what is open for writing.
  explicit FileLock(const char* file) : descriptor_(::open(file, O_RDWR | O_CLOEXEC)) {
    if (descriptor_ < 0) descriptor_ = ::open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor_ >= 0) ::flock(descriptor_, LOCK_EX);
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

 private:
  int descriptor_;
};

}  // namespace

void refuse_to_write(const std::filesystem::path& target, int error) {
  throw Error(Status::write_error, fmt::format("{}: cannot be written: {}", target.native(),
                                               std::generic_category().message(error)));
}

void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& target) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) refuse_to_write(target);
    if (written > 0) bytes.remove_prefix(written);
  }
}

StagedFile::StagedFile(std::filesystem::path target, const std::filesystem::path& folder)
    : target_(std::move(target)) {
  static std::atomic<std::uint64_t> serial = 0;
  while (descriptor_ < 0) {
    temporary_ = folder / fmt::format(".eigenwatch-{}-{}.tmp", ::getpid(), serial++);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) refuse_to_write(target_);
  }
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void StagedFile::write(std::string_view bytes) { write_all(descriptor_, bytes, target_); }

void StagedFile::sync() {
  if (descriptor_ < 0) descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0 || ::fsync(descriptor_) != 0) refuse_to_write(target_);
}

void StagedFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) refuse_to_write(target_);
}

void StagedFile::publish(IfExists if_exists) {
  if (if_exists == IfExists::refuse) {
    if (!publish_over(std::nullopt)) refuse_to_write(target_, EEXIST);
    return;
  }
  close();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse_to_write(target_);
  temporary_.clear();
}

bool StagedFile::publish_over(const std::optional<FileVersion>& expected) {
  close();
  if (!expected) {
    const bool published = rename_unless_taken(temporary_.c_str(), target_.c_str());
    if (!published && errno != EEXIST) refuse_to_write(target_);
    if (published) temporary_.clear();
    return published;
  }
  const FileLock lock(target_.c_str());
  if (version_of(target_) != expected) return false;
  publish(IfExists::overwrite);
  return true;
}

void sync_all(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) refuse_to_write(folder);
  const int error = ::syncfs(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  if (error != 0) refuse_to_write(folder, error);
}

}  // namespace eigenwatch::io
