// Runs the library without the GIL, and stops it on Ctrl-C.
#pragma once

#include <functional>

namespace eigenwatch::python {

enum class Duration {
  brief,  ///< Over before anyone could press a key, so it runs on the calling thread.
  open,   ///< It runs on another thread, while the caller runs Python's signal handlers.
};

/// If a signal handler raises, cancels the work, waits for it to stop, and throws that exception.
void run_unlocked(Duration duration, const std::function<void()>& work);

}  // namespace eigenwatch::python
