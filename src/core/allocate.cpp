#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <memory>
#include <stdexcept>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

std::shared_ptr<void> allocate(Index bytes) {
  if (bytes < 0) throw std::invalid_argument("an array cannot have a negative size");
  constexpr Index cache_line = 64;
  constexpr Index huge_page = Index{2} << 20;
  // Faulting in small pages costs more than computing the results that fill them.
  const bool large = bytes >= huge_page;
  // Aligned by hand: posix_memalign cannot reuse a block of its own, so a loop would grow the heap.
  const auto alignment = static_cast<std::size_t>(large ? huge_page : cache_line);
  std::size_t room = bytes + alignment;
  const auto owner = std::make_shared_for_overwrite<std::byte[]>(room);
  void* memory = owner.get();
  std::align(alignment, bytes, memory, room);
  ASAN_POISON_MEMORY_REGION(static_cast<std::byte*>(memory) + bytes, room - bytes);
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return {owner, memory};
}

}  // namespace eigenwatch
