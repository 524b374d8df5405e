#include "cli/staging.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "cli/console.hpp"
#include "cli/folders.hpp"

namespace eigenwatch::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".eigenwatch-run-";
/// Another machine's lock may not show here, so its run counts as dead only after this much
/// silence.
constexpr std::chrono::days patience{7};

struct LiveFolders {
  std::mutex mutex;
  std::set<fs::path> paths;
};

/// Never destroyed, since a signal may come while the process exits.
LiveFolders& live_folders() {
  static auto* const live = new LiveFolders;
  return *live;
}

std::string prefix_of_this_machine() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{:016x}-", prefix, io::hash_of(host.data()));
}

int open_folder(const fs::path& folder) {
  return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/// Other threads may be adding and taking files meanwhile.
void remove_folder(const fs::path& folder) {
  std::error_code ignored;
  for (int round = 0; round < 100 && is_there(folder); ++round) {
    for (fs::directory_iterator file(folder, ignored), end; file != end; file.increment(ignored)) {
      ::unlink(file->path().c_str());
    }
    ::rmdir(folder.c_str());
  }
}

void clear_dead_runs(const fs::path& folder) {
  const std::string own_prefix = prefix_of_this_machine();
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix)) continue;
    const bool silent =
        entry->last_write_time(ignored) < fs::file_time_type::clock::now() - patience;
    if (!name.starts_with(own_prefix) && !silent) continue;
    const int lock = open_folder(*entry);
    if (lock < 0) continue;
    if (::flock(lock, LOCK_EX | LOCK_NB) == 0) remove_folder(*entry);
    ::close(lock);
  }
}

}  // namespace

Staging::Staging(const fs::path& folder) {
  clear_dead_runs(folder);
  const std::scoped_lock guard(live_folders().mutex);
  // Until it is locked, another run may take it for dead and remove it.
  while (path_.empty() || !is_there(path_)) {
    if (lock_ >= 0) ::close(lock_);
    std::string pattern = folder / (prefix_of_this_machine() + "XXXXXX");
    if (::mkdtemp(pattern.data()) == nullptr) io::refuse_to_write(folder);
    path_ = pattern;
    lock_ = open_folder(path_);
    ::flock(lock_, LOCK_EX);
  }
  live_folders().paths.insert(path_);
}

Staging::~Staging() {
  const std::scoped_lock guard(live_folders().mutex);
  remove_folder(path_);
  live_folders().paths.erase(path_);
  ::close(lock_);
}

std::unique_ptr<io::StagedFile> Staging::begin(fs::path target) const {
  return std::make_unique<io::StagedFile>(std::move(target), path_);
}

void clean_up_on_interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // As under nohup.
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    ::sigwait(&signals, &signal);
    Console::mute();
    const std::scoped_lock guard(live_folders().mutex);
    for (const fs::path& folder : live_folders().paths) remove_folder(folder);
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
  }).detach();
}

}  // namespace eigenwatch::cli
