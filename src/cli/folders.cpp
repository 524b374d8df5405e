#include "cli/folders.hpp"

#include "io/refuse.hpp"

namespace eigenwatch::cli {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

std::vector<fs::directory_entry> list_folder(const fs::path& folder) {
  std::vector<std::pair<std::string, fs::directory_entry>> named;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (!name.starts_with('.')) named.emplace_back(std::move(name), entry);
  }
  std::sort(named.begin(), named.end(),
            [](const auto& a, const auto& b) { return io::naturally_less(a.first, b.first); });
  std::vector<fs::directory_entry> entries;
  entries.reserve(named.size());
  for (auto& [name, entry] : named) entries.push_back(std::move(entry));
  return entries;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw Error(Status::write_error,
              fmt::format("{}: cannot be made a folder: {}", folder.native(), error.message()));
}

fs::path file_for(const fs::path& folder, std::string_view name, std::string_view extension) {
  std::string stem = io::percent_encode(
      name, [](unsigned char c) { return c < ' ' || c == 0x7F || c == '/' || c == '\\'; });
  if (stem.starts_with('.')) stem.replace(0, 1, "%2E");
  return folder / (stem += extension);
}

std::string name_for(const fs::path& file) { return io::percent_decode(file.stem().native()); }

}  // namespace eigenwatch::cli
