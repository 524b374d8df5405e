#include "cli/model_folder.hpp"

#include "cli/folders.hpp"
#include "eigenwatch/model_file.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {
namespace {

constexpr std::string_view extension = ".safetensors";

}  // namespace

std::filesystem::path model_file(const std::filesystem::path& folder, std::string_view name) {
  return file_for(folder, name, extension);
}

Error model_exists(const std::filesystem::path& file, std::string_view way_out) {
  return {Status::write_error, file.native() + " already exists; pass " + std::string(way_out)};
}

ModelFolder::ModelFolder(std::filesystem::path path, const std::optional<std::string>& only)
    : path_(std::move(path)) {
  const auto add = [&](const std::filesystem::path& file) {
    if (files_.emplace(name_for(file), file).second) names_.push_back(name_for(file));
  };
  if (std::filesystem::is_regular_file(path_)) {
    add(path_);
  } else {
    for (const std::filesystem::path& file : list_folder(path_)) {
      if (file.native().ends_with(extension)) add(file);
    }
  }
  if (names_.empty()) io::refuse(path_, "holds no models; make them with `eigenwatch fit`");
  if (only) {
    find(*only);
    names_ = {*only};
  }
}

const std::filesystem::path& ModelFolder::find(const std::string& name) const {
  const auto found = files_.find(name);
  if (found != files_.end()) return found->second;
  io::refuse(path_, "has no model named {}; pick one, such as {}, with --model NAME or NAME=PATH",
             io::cited(name), io::cited(names_.front()));
}

Index ModelFolder::bytes_of(const std::string& name) const {
  const auto found = files_.find(name);
  if (found == files_.end()) return 0;
  std::error_code unreadable;
  const auto bytes = std::filesystem::file_size(found->second, unreadable);
  return unreadable ? 0 : static_cast<Index>(bytes);
}

Model ModelFolder::load(const std::string& name) const {
  Model model = eigenwatch::load(find(name));
  model.name = name;
  return model;
}

}  // namespace eigenwatch::cli
