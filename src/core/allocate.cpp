#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <stdexcept>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

std::shared_ptr<void> allocate(Index bytes) {
  if (bytes < 0) throw std::invalid_argument("an array cannot have a negative size");
  constexpr Index cache_line = 64;
  constexpr Index huge_page = Index{2} << 20;
  // Faulting in small pages costs more than computing the results that fill them.
  const bool large = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, bytes) != 0) throw std::bad_alloc();
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

}  // namespace eigenwatch
