#include "io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "eigenwatch/result.hpp"

namespace eigenwatch::io {
namespace {

[[noreturn]] void fail(const std::filesystem::path& target, int error = errno) {
  throw Error(Status::write_error, fmt::format("{}: cannot be written: {}", target.native(),
                                               std::generic_category().message(error)));
}

bool rename_unless_taken(const char* from, const char* to) {
  if (::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
  // Network file systems lack the flag, but a hard link is just as exclusive.
  return (errno == EINVAL || errno == ENOSYS) && ::link(from, to) == 0 && ::unlink(from) == 0;
}

}  // namespace

void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& target) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(target);
    if (written > 0) bytes.remove_prefix(written);
  }
}

StagedFile::StagedFile(std::filesystem::path target) : target_(std::move(target)) {
  static std::atomic<std::uint64_t> serial = 0;
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() / fmt::format(".eigenwatch-{}-{}.tmp", ::getpid(), serial++);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail(target_);
  }
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void StagedFile::write(std::string_view bytes) { write_all(descriptor_, bytes, target_); }

void StagedFile::sync() {
  if (::fsync(descriptor_) != 0) fail(target_);
}

void StagedFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail(target_);
}

void StagedFile::publish(IfExists if_exists) {
  close();
  if (if_exists == IfExists::overwrite
          ? std::rename(temporary_.c_str(), target_.c_str()) != 0
          : !rename_unless_taken(temporary_.c_str(), target_.c_str())) {
    fail(target_);
  }
  temporary_.clear();
}

void sync_all(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail(folder);
  const int error = ::syncfs(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  if (error != 0) fail(folder, error);
}

}  // namespace eigenwatch::io
