#include "interrupt.hpp"

#include <nanobind/nanobind.h>

#include <future>

#include "core/cancellation.hpp"

namespace eigenwatch::python {

void run_unlocked(Duration duration, const std::function<void()>& work) {
  if (duration == Duration::brief) {
    const nanobind::gil_scoped_release unlocked;
    return work();
  }
  std::atomic<bool> cancelled = false;
  std::future<void> done = std::async(std::launch::async, [&] {
    const CancellationScope scope(&cancelled);
    work();
  });
  const auto finishes_soon = [&] {
    const nanobind::gil_scoped_release unlocked;
    return done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!finishes_soon()) {
    if (!cancelled && PyErr_CheckSignals() != 0) cancelled = true;
  }
  if (cancelled) throw nanobind::python_error();
  done.get();
}

}  // namespace eigenwatch::python
