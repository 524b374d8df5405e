// Where each stream's CSV goes: into a folder, but never over an input, or to standard output.
#pragma once

#include <set>

#include "cli/inputs.hpp"
#include "cli/staging.hpp"

namespace eigenwatch::cli {

class Outputs {
 public:
  /// Makes the folder. Throws UsageError for several streams without one.
  Outputs(const Settings& settings, const Inputs& inputs);

  bool to_files() const { return !folder_.empty(); }
  std::unique_ptr<io::StagedFile> begin_file(std::string_view stream) const;
  /// Throws Error if the stream's file is one that this call reads.
  void check(std::string_view stream) const;

 private:
  std::filesystem::path file_of(std::string_view stream) const;

  std::filesystem::path folder_;
  std::optional<Staging> staging_;
  std::set<io::FileId> inputs_;
};

}  // namespace eigenwatch::cli
