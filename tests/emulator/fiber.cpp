#include "emulator/fiber.hpp"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>

#include <boost/context/protected_fixedsize_stack.hpp>

namespace eigenwatch::emulator {

namespace context = boost::context::detail;

Fiber::Fiber(void (*body)()) : body_(body) {
  const auto stack = boost::context::protected_fixedsize_stack(256 << 10).allocate();
  auto* const top = static_cast<std::byte*>(stack.sp);
  stack_bottom_ = top - stack.size;
  stack_bytes_ = stack.size;
  // Stacks that all began at a page boundary would compete for the same few cache sets.
  static std::size_t created = 0;
  const std::size_t stagger = created++ * 576 % 4096;
  context_ = context::make_fcontext(top - stagger, stack.size - stagger, start);
#ifdef __SANITIZE_THREAD__
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

void Fiber::switch_to(Fiber& next) {
  successor_ = &next;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_bottom_, next.stack_bytes_);
#endif
  const context::fcontext_t destination = next.context_;
#ifdef __SANITIZE_THREAD__
  sanitizer_state_ = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
  arrive(context::jump_fcontext(destination, this));
}

void Fiber::start(context::transfer_t transfer) {
  Fiber& self = *static_cast<Fiber*>(transfer.data)->successor_;
  self.arrive(transfer);
  self.body_();
}

void Fiber::arrive(context::transfer_t transfer) {
  Fiber& previous = *static_cast<Fiber*>(transfer.data);
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(sanitizer_state_, &previous.stack_bottom_,
                                  &previous.stack_bytes_);
#endif
  previous.context_ = transfer.fctx;
}

}  // namespace eigenwatch::emulator
