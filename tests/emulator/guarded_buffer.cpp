#include "emulator/guarded_buffer.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "emulator/fault.hpp"

namespace eigenwatch::emulator {
namespace {

constexpr std::size_t guard_bytes = 1 << 20;
constexpr std::size_t poison_file_bytes = 8 << 20;
constexpr std::ptrdiff_t checked_bytes = 256;

std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

// Buffers are private views of this file, so a large one costs only the pages that are touched.
int poison_file() {
  static const int file = [] {
    const std::vector<std::byte> contents(poison_file_bytes, poison);
    const int created = memfd_create("poison", MFD_CLOEXEC);
    if (write(created, contents.data(), contents.size()) != std::ssize(contents)) {
      fault("cannot fill a file of %zu bytes in memory", contents.size());
    }
    return created;
  }();
  return file;
}

std::byte* map(void* address, std::size_t size, int protection, int flags, int file) {
  void* const mapped =
      mmap(address, size, protection, flags | MAP_PRIVATE | MAP_NORESERVE, file, 0);
  if (mapped == MAP_FAILED) fault("cannot map %zu bytes", size);
  return static_cast<std::byte*>(mapped);
}

[[gnu::no_sanitize_address]] bool is_poison(const std::byte* begin, const std::byte* end) {
  unsigned char common_bits = 0xff;
  for (; begin != end; ++begin) common_bits &= static_cast<unsigned char>(*begin);
  return std::byte{common_bits} == poison;
}

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t size, std::size_t alignment) {
  const std::size_t padded = round_up(size, alignment);
  const std::size_t paged = round_up(padded, getpagesize());
  const std::size_t mapped = paged + 2 * guard_bytes;
  mapping_ = {map(nullptr, mapped, PROT_NONE, MAP_ANONYMOUS, -1), mapped};
  pages_ = mapping_.subspan(guard_bytes, paged);
  bytes_ = pages_.subspan(paged - padded, size);
  for (std::size_t offset = 0; offset < paged; offset += poison_file_bytes) {
    map(&pages_[offset], std::min(poison_file_bytes, paged - offset), PROT_READ | PROT_WRITE,
        MAP_FIXED, poison_file());
  }
  ASAN_POISON_MEMORY_REGION(pages_.data(), paged - padded);
  ASAN_POISON_MEMORY_REGION(data() + size, padded - size);
}

GuardedBuffer::~GuardedBuffer() {
  ASAN_UNPOISON_MEMORY_REGION(pages_.data(), data() - pages_.data());
  ASAN_UNPOISON_MEMORY_REGION(data() + size(), pages_.end() - bytes_.end());
  munmap(mapping_.data(), mapping_.size());
}

void GuardedBuffer::set_accessible(bool accessible) const {
  mprotect(pages_.data(), pages_.size(), accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void GuardedBuffer::check_red_zones(const char* what) const {
  if (!is_poison(data() - std::min(checked_bytes, data() - pages_.data()), data())) {
    fault("out of bounds: a write before the start of %zu bytes of %s", size(), what);
  }
  if (!is_poison(data() + size(), pages_.data() + pages_.size())) {
    fault("out of bounds: a write past the end of %zu bytes of %s", size(), what);
  }
}

}  // namespace eigenwatch::emulator
