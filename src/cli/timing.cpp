#include "cli/timing.hpp"

#include "io/refuse.hpp"

namespace eigenwatch::cli {

// An exception ends the run without a summary, so it need not stop the watch.
void Timing::Stopwatch::during(const std::function<void()>& work) {
  count(1);
  work();
  count(-1);
}

void Timing::Stopwatch::count(int change) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (inside_ > 0) elapsed_ += now - last_change_;
  last_change_ = now;
  inside_ += change;
}

std::string Timing::summary(const Engine& engine) const {
  const Usage usage = engine.usage();
  const Seconds spent = usage.seconds();
  std::string text =
      fmt::format("{:.2f} s (read {:.2f}, copy {:.2f}, compute {:.2f}, write {:.2f})",
                  std::chrono::duration<double>(Clock::now() - start_).count(),
                  read_.seconds() + spent.read, spent.copy, spent.compute, write_.seconds());
  for (const DeviceUsage& device : usage.devices) {
    text += fmt::format("; {} took {} in {:.2f} s", device.device, io::counted(device.rows, "row"),
                        device.seconds.total());
  }
  return text;
}

}  // namespace eigenwatch::cli
