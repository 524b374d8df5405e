#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace eigenwatch::emulator {

/// A stack that can be left and resumed. It sits on Boost's bare context switch, since Boost's own
/// fiber class tells the sanitizers about a switch only in its far slower ucontext form.
class Fiber {
 public:
  /// Stands for the calling host thread.
  Fiber() = default;
  /// Calls `body`, which must never return, when first switched to. The stack is never freed.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Called on the running fiber; returns when another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t transfer);
  void arrive(boost::context::detail::transfer_t transfer);

  void (*body_)() = nullptr;
  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* successor_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
};

}  // namespace eigenwatch::emulator
