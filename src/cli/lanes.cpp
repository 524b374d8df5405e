#include "cli/lanes.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "cli/jobs.hpp"

namespace eigenwatch::cli {
namespace {

constexpr Index most_lanes = 3;
/// On the CPU, larger groups only take fresh memory and leave longer waits at the end of a run.
constexpr Index ample_bytes_per_thread = 12 << 20;

/// Lets reports out in order, without holding up a lane that finishes early.
class OrderedReports {
 public:
  explicit OrderedReports(std::size_t count) : waiting_(count) {}

  void deliver(std::size_t number, Report report) {
    const std::scoped_lock lock(mutex_);
    waiting_[number] = std::move(report);
    for (; next_ < waiting_.size() && waiting_[next_]; ++next_)
      std::exchange(waiting_[next_], {})();
  }

 private:
  std::mutex mutex_;
  std::vector<Report> waiting_;
  std::size_t next_ = 0;
};

}  // namespace

void run_in_lanes(const Settings& settings, Console& console, std::string_view verb,
                  std::span<const Input> inputs, const std::function<Index(const Input&)>& bytes_of,
                  const std::function<Report(const Group&)>& work) {
  const int threads = ThreadPool(settings.engine.threads).threads();
  const Index share = settings.memory / memory_shares;
  const Index offered = threads > 1 ? most_lanes : 1;
  const Index ample =
      settings.engine.device.starts_with("cuda") ? share : threads * ample_bytes_per_thread;
  const auto groups = in_groups(inputs, std::min(share / offered, ample), bytes_of);
  const Index lanes = std::min(offered, std::ssize(groups));

  OrderedReports reports(groups.size());
  std::atomic<std::size_t> next = 0;
  const auto take_groups = [&] {
    for (std::size_t number = next++; number < groups.size(); number = next++) {
      console.progress(fmt::format("{} stream {} of {}", verb,
                                   groups[number].data() - inputs.data() + 1, inputs.size()));
      reports.deliver(number, work({groups[number], share / lanes}));
    }
  };
  const auto lane = [&] {
    try {
      // In a shared pool, a lane that waits for the disk would keep a thread's place from the rest.
      ThreadPool(threads).run(take_groups);
    } catch (...) {
      next = groups.size();
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (Index i = 1; i < lanes; ++i) others.push_back(std::async(std::launch::async, lane));
  lane();
  for (std::future<void>& other : others) other.get();
}

}  // namespace eigenwatch::cli
