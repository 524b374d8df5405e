// A list of streams in a file, for when a command line cannot hold them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace eigenwatch::cli {

/// A path as the user gave it. The name may be empty.
struct Request {
  std::string name;
  std::filesystem::path path;
};

/// Lines of name,path. Under a header with those two words, the columns may be in any order and
/// among others. Throws Error.
std::vector<Request> read_manifest(const std::filesystem::path& manifest);

}  // namespace eigenwatch::cli
