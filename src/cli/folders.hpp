// Listing folders, and naming files after streams.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace eigenwatch::cli {

/// False also where the path cannot be reached.
bool is_there(const std::filesystem::path& path);

/// In natural order, without hidden entries.
std::vector<std::filesystem::directory_entry> list_folder(const std::filesystem::path& folder);

/// Creates it if need be. Throws Error.
void make_folder(const std::filesystem::path& folder);

/// A file directly inside the folder, whatever the name holds. Different names get different files.
std::filesystem::path file_for(const std::filesystem::path& folder, std::string_view name,
                               std::string_view extension);

/// The name that file_for turned into this file.
std::string name_for(const std::filesystem::path& file);

}  // namespace eigenwatch::cli
