// Results go to standard output; failures, notes and progress go to standard error, with any
// control character from the data made harmless.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "eigenwatch/result.hpp"

namespace eigenwatch::cli {

/// A later one outranks an earlier one.
enum class ExitStatus { done = 0, failed = 1, wrong_usage = 2, alarm = 3 };

/// Safe to call from several threads at once.
class Console {
 public:
  Console();

  /// Throws Error if standard output is full or closed.
  void print(std::string_view results);
  void fail(std::string_view message, ExitStatus status = ExitStatus::failed);
  /// A note that many subjects share is shown for the first few, and counted for the rest.
  void note(std::string_view subject, const std::string& text);
  /// Shown only on a terminal, until something else is written.
  void progress(std::string_view text);
  /// A line of the summary that follows the notes.
  void conclude(std::string line);
  /// The last line on standard error. Unless it is `asked_for`, it is shown only on a terminal.
  void close_with(std::string line, bool asked_for);
  void raise_status(ExitStatus status);
  /// Every message that fail() was given.
  std::vector<std::string> failures();
  ExitStatus finish();

  static bool prints_to_terminal();
  /// Ends all messages, so that the faults that an interrupt causes are not reported.
  static void mute();

 private:
  void tell(std::string_view kind, std::string_view message);
  void erase_progress();

  std::recursive_mutex mutex_;
  bool on_terminal_;
  bool progress_shown_ = false;
  std::map<std::string, int> note_counts_;
  std::vector<std::string> failures_;
  std::vector<std::string> summary_;
  std::string closing_line_;
  ExitStatus status_ = ExitStatus::done;
};

/// The exception being handled, in words for the user.
Error current_error();

/// What `make` returns, or else what it throws.
template <class Make>
Result<std::invoke_result_t<Make>> result_of(const Make& make) {
  try {
    return make();
  } catch (const std::exception&) {
    return current_error();
  }
}

}  // namespace eigenwatch::cli
