#pragma once

#include <cstddef>
#include <span>

namespace eigenwatch::emulator {

/// Every byte of unwritten memory: NaN as a float or a double, -1 as an integer.
inline constexpr std::byte poison{0xff};

/// Poisoned memory between two unmapped guards, ending as near the upper one as its alignment
/// allows. The slack on either side is a red zone: ASan reports any access to it, and
/// check_red_zones() finds a write without ASan.
class GuardedBuffer {
 public:
  GuardedBuffer(std::size_t size, std::size_t alignment);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  std::byte* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }

  /// A new buffer is accessible.
  void set_accessible(bool accessible) const;
  /// Faults, naming the buffer as `what`.
  void check_red_zones(const char* what) const;

 private:
  std::span<std::byte> mapping_;  // The guards and the pages.
  std::span<std::byte> pages_;    // The red zones and the bytes.
  std::span<std::byte> bytes_;
};

}  // namespace eigenwatch::emulator
