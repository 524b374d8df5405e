#include "cli/console.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>

#include "io/refuse.hpp"
#include "io/staged_file.hpp"

namespace eigenwatch::cli {
namespace {

constexpr int most_repeats = 3;

std::atomic<bool> muted = false;

/// If standard error fails too, there is nobody left to tell.
void write_to_stderr(const std::string& text) {
  if (!muted) std::fputs(text.c_str(), stderr);
}

}  // namespace

Console::Console() : on_terminal_(::isatty(STDERR_FILENO) == 1) {}

void Console::print(std::string_view results) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  io::write_all(STDOUT_FILENO, results, "standard output");
}

void Console::fail(std::string_view message, ExitStatus status) {
  const std::scoped_lock lock(mutex_);
  failures_.emplace_back(message);
  tell("error", message);
  raise_status(status);
}

void Console::note(std::string_view subject, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (++note_counts_[text] <= most_repeats) tell("note", fmt::format("{}: {}", subject, text));
}

void Console::progress(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (!on_terminal_) return;
  write_to_stderr(fmt::format("\r\x1b[K{}", io::printable(text)));
  progress_shown_ = true;
}

void Console::conclude(std::string line) {
  const std::scoped_lock lock(mutex_);
  summary_.push_back(std::move(line));
}

void Console::close_with(std::string line, bool asked_for) {
  const std::scoped_lock lock(mutex_);
  if (asked_for || on_terminal_) closing_line_ = std::move(line);
}

void Console::raise_status(ExitStatus status) {
  const std::scoped_lock lock(mutex_);
  status_ = std::max(status_, status);
}

std::vector<std::string> Console::failures() {
  const std::scoped_lock lock(mutex_);
  return failures_;
}

ExitStatus Console::finish() {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  for (const auto& [text, count] : note_counts_) {
    if (count <= most_repeats) continue;
    tell("note", fmt::format("{}: {}", io::counted(count - most_repeats, "more stream"), text));
  }
  for (const std::string& line : summary_) tell("summary", line);
  if (!closing_line_.empty()) tell("time", closing_line_);
  return status_;
}

bool Console::prints_to_terminal() { return ::isatty(STDOUT_FILENO) == 1; }

void Console::mute() { muted = true; }

void Console::tell(std::string_view kind, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  write_to_stderr(fmt::format("{}: {}\n", kind, io::printable(message)));
}

void Console::erase_progress() {
  if (progress_shown_) write_to_stderr("\r\x1b[K");
  progress_shown_ = false;
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::out_of_memory, "there is not enough memory; pass a lower --memory"};
  } catch (const std::filesystem::filesystem_error& error) {
    return {Status::bad_input, error.path1().native() + ": " + error.code().message()};
  } catch (const std::exception& error) {
    return {Status::bad_input, error.what()};
  }
}

}  // namespace eigenwatch::cli
