// MODELS: one file per stream, named after it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "eigenwatch/model.hpp"
#include "eigenwatch/result.hpp"

namespace eigenwatch::cli {

std::filesystem::path model_file(const std::filesystem::path& folder, std::string_view name);

/// The refusal to replace a baseline.
Error model_exists(const std::filesystem::path& file, std::string_view way_out);

/// The models in a folder, or a single model file.
class ModelFolder {
 public:
  /// With `only`, the other models are ignored. Throws Error where that leaves none.
  ModelFolder(std::filesystem::path path, const std::optional<std::string>& only);

  /// In natural order.
  const std::vector<std::string>& names() const { return names_; }
  /// 0 where there is no such model.
  Index bytes_of(const std::string& name) const;
  /// Throws Error. The file's name is the model's, so renaming the one renames the other.
  Model load(const std::string& name) const;

 private:
  const std::filesystem::path& find(const std::string& name) const;

  std::filesystem::path path_;
  std::vector<std::string> names_;
  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace eigenwatch::cli
