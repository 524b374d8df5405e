// Where a run's files grow until they are whole: a hidden folder that goes when the run ends, is
// interrupted, or is found dead by a later run.
#pragma once

#include <memory>

#include "io/staged_file.hpp"

namespace eigenwatch::cli {

class Staging {
 public:
  /// Also clears what killed runs left in `folder`. Throws Error.
  explicit Staging(const std::filesystem::path& folder);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  std::unique_ptr<io::StagedFile> begin(std::filesystem::path target) const;

 private:
  std::filesystem::path path_;
  int lock_ = -1;  // Held while the run lives.
};

/// From now on, Ctrl-C or a request to terminate removes every Staging, then ends the process by
/// that signal. Call it before any other thread starts.
void clean_up_on_interrupt();

}  // namespace eigenwatch::cli
