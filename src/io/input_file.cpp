#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/refuse.hpp"

namespace eigenwatch::io {
namespace {

[[noreturn]] void refuse_unreadable(const std::filesystem::path& path) {
  refuse(path, "cannot be read: {}", std::generic_category().message(errno));
}

}  // namespace

std::optional<FileId> identify(const std::filesystem::path& path) {
  const std::optional<FileVersion> version = version_of(path);
  return version ? std::optional(version->id) : std::nullopt;
}

std::optional<FileVersion> version_of(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion{{status.st_dev, status.st_ino},
                     status.st_size,
                     status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(std::filesystem::path path)
    : ref_{std::move(path)},
      descriptor_(::open(ref_.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse_unreadable(ref_.path);
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    if (S_ISDIR(status.st_mode)) refuse(ref_.path, "is a folder, not a file");
    refuse(ref_.path, "is a pipe or a device, which cannot be read twice; save it as a file");
  }
  ref_.id = {status.st_dev, status.st_ino};
  ref_.size = status.st_size;
}

InputFile::InputFile(const FileRef& known) : InputFile(known.path) {
  if (ref_.id != known.id) refuse(path(), "was replaced while it was being read; run again");
  ref_.size = known.size;
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read(Index offset, Index bytes, void* destination) const {
  for (Index done = 0; done < bytes;) {
    const Index got =
        ::pread(descriptor_, static_cast<char*>(destination) + done, bytes - done, offset + done);
    if (got == 0) refuse(path(), "shrank while it was being read; run again");
    if (got < 0 && errno != EINTR) refuse_unreadable(path());
    done += std::max<Index>(got, 0);
  }
}

std::string InputFile::read_up_to(Index offset, Index bytes) const {
  std::string text(std::clamp<Index>(size() - offset, 0, bytes), '\0');
  read(offset, std::ssize(text), text.data());
  return text;
}

Hash InputFile::fingerprint(Index end) const {
  constexpr Index probes = 16;
  constexpr Index probe_bytes = fingerprint_bytes / probes;
  if (end <= fingerprint_bytes) return hash_of(read_up_to(0, end));
  Hash hash = end;
  for (Index probe = 0; probe < probes; ++probe) {
    hash = hash_of(read_up_to((end - probe_bytes) * probe / (probes - 1), probe_bytes), hash);
  }
  return hash;
}

}  // namespace eigenwatch::io
