#include "cli/outputs.hpp"

#include "cli/folders.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {

Outputs::Outputs(const Settings& settings, const Inputs& inputs) : folder_(settings.output) {
  if (!to_files() && settings.shard)
    throw UsageError("--shard needs a file per stream; pass -o DIR");
  if (!to_files() && inputs.streams.size() > 1) {
    throw UsageError(
        fmt::format("{} streams need a file each; pass -o DIR", inputs.streams.size()));
  }
  if (!to_files() || inputs.streams.empty()) return;
  make_folder(folder_);

  const auto protect = [&](const std::filesystem::path& path) {
    if (const auto id = io::identify(path)) inputs_.insert(*id);
  };
  protect(settings.manifest);
  std::ranges::for_each(inputs.of_other_shards, protect);
  for (const Input& input : inputs.streams) {
    if (input.index_in_array == 0) protect(input.path);
    std::for_each(input.parts.begin(), input.parts.end(), protect);
  }
  if (inputs_.contains(io::identify(folder_).value())) {
    throw UsageError(folder_.native() +
                     " is an input, so results in it would be read as its "
                     "parts next time; pass another folder to -o");
  }
  staging_.emplace(folder_);
}

std::unique_ptr<io::StagedFile> Outputs::begin_file(std::string_view stream) const {
  return staging_->begin(file_of(stream));
}

std::filesystem::path Outputs::file_of(std::string_view stream) const {
  return file_for(folder_, stream, ".csv");
}

void Outputs::check(std::string_view stream) const {
  const auto id = to_files() ? io::identify(file_of(stream)) : std::nullopt;
  if (id && inputs_.contains(*id)) {
    throw Error(Status::write_error,
                fmt::format("its results would replace the input {}; pass another folder to -o",
                            file_of(stream).native()));
  }
}

}  // namespace eigenwatch::cli
