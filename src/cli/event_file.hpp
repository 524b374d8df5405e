// events.csv: the events of every stream that has scores in a folder. A run replaces the lines of
// its own streams and keeps the rest, so shards and later runs may share the folder.
#pragma once

#include <map>
#include <mutex>

#include "cli/slicing.hpp"
#include "cli/staging.hpp"
#include "eigenwatch/events.hpp"
#include "io/strings.hpp"

namespace eigenwatch::cli {

/// Safe to use from several threads at once. The lines wait on disk, since a long stream may have
/// more of them than memory holds.
class EventFile {
 public:
  /// Where some lines wait.
  struct Lines {
    Index offset = 0;
    Index bytes = 0;
  };

  EventFile(std::filesystem::path file, const Staging& staging);
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;
  ~EventFile();

  Lines set_aside(std::span<const Event> events, const Subject& subject);
  /// These become the stream's only lines.
  void replace(std::string_view stream, std::vector<Lines> lines);
  /// Throws Error, also where the file holds something other than events.
  void publish() const;

 private:
  void merge_into(io::StagedFile& merged) const;
  std::string read(Lines lines) const;

  std::filesystem::path file_;
  const Staging& staging_;
  int waiting_;  // A file without a name.
  std::mutex mutex_;
  /// By the stream's cell.
  std::map<std::string, std::vector<Lines>, decltype(&io::naturally_less)> streams_{
      io::naturally_less};
};

}  // namespace eigenwatch::cli
