#include "cli/inputs.hpp"

#include <unordered_map>

#include "cli/folders.hpp"
#include "core/parallel.hpp"
#include "io/refuse.hpp"
#include "io/text/cells.hpp"
#include "io/text/lines.hpp"

namespace eigenwatch::cli {
namespace {

namespace fs = std::filesystem;

/// A digit and its separator become a double.
constexpr Index growth_of_text = 4;
constexpr Index max_manifest_bytes = 256 << 20;

/// A path as the user gave it. The name may be empty.
struct Request {
  std::string name;
  fs::path path;
};

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool is_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable);
}

std::string default_name(const fs::path& path, bool folder) {
  if (!folder) return path.stem();
  const fs::path full = fs::absolute(path).lexically_normal();
  return (full.has_filename() ? full : full.parent_path()).filename();
}

Request parse_request(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == word.npos || is_there(word)) return {"", word};
  if (equals == 0 || equals + 1 == word.size()) {
    throw UsageError(io::cited(word) + " needs both a name and a path, as in NAME=PATH");
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

void read_manifest(const fs::path& manifest, std::vector<Request>& requests) {
  const io::InputFile file(manifest);
  if (file.size() > max_manifest_bytes) {
    io::refuse(manifest, "is over the limit of {} MiB for a manifest", max_manifest_bytes >> 20);
  }
  const std::string text = file.read_up_to(0, file.size());
  const std::size_t before = requests.size();
  for (io::LineCursor cursor(io::without_byte_order_mark(text)); !cursor.done();) {
    const io::Line line = cursor.next();
    if (io::kind_of_line(line.text) != io::LineKind::content) continue;
    const io::Cells cells =
        io::split(line.text, {line.text.find(',') == line.text.npos ? ';' : ','});
    if (cells.size() != 2 || cells[1].empty() || line.text.find('\0') != line.text.npos) {
      io::refuse(manifest, "line {} should be name,path but reads {}", line.number,
                 io::cited(line.text));
    }
    if (io::is_one_of(cells[0], {"name"}) && io::is_one_of(cells[1], {"path"})) continue;
    const fs::path path = io::unquote(cells[1]);
    const fs::path beside = manifest.parent_path() / path;
    requests.push_back({io::unquote(cells[0]), is_there(beside) ? beside : path});
  }
  if (requests.size() == before) io::refuse(manifest, "lists no streams");
}

std::vector<fs::directory_entry> list_filled_folder(const fs::path& folder) {
  std::vector<fs::directory_entry> entries = list_folder(folder);
  if (entries.empty()) io::refuse(folder, "is an empty folder");
  return entries;
}

/// Under --each, a folder's name, if it was given one, goes before those of its entries.
void add_entries(const Request& folder, std::vector<Request>& requests) {
  for (const fs::path& entry : list_filled_folder(folder.path)) {
    requests.push_back(
        {folder.name.empty() ? "" : folder.name + "-" + default_name(entry, is_folder(entry)),
         entry});
  }
}

std::vector<Request> list_requests(const Settings& settings, Console& console) {
  if (settings.inputs.empty() && settings.manifest.empty()) {
    throw UsageError("give at least one INPUT, or --manifest; see --help");
  }
  std::vector<Request> requests;
  for (const std::string& word : settings.inputs) {
    Request request = parse_request(word);
    if (!settings.each || !is_folder(request.path)) {
      requests.push_back(std::move(request));
      continue;
    }
    try {
      add_entries(request, requests);
    } catch (const std::exception&) {
      console.fail(current_error().what());
    }
  }
  if (!settings.manifest.empty()) read_manifest(settings.manifest, requests);
  return requests;
}

Input join_folder(Input input) {
  for (const fs::directory_entry& part : list_filled_folder(input.path)) {
    if (part.is_directory()) {
      io::refuse(input.path, "holds the subfolder {}; pass --each if every entry is a stream",
                 io::cited(part.path().filename().native()));
    }
    input.parts.push_back(part);
    input.bytes += growth_of_text * io::InputFile(part).size();
  }
  return input;
}

std::vector<Input> streams_of(const Request& request, Index memory) {
  const bool folder = is_folder(request.path);
  Input input{request.name.empty() ? default_name(request.path, folder) : request.name,
              request.path};
  if (folder) return {join_folder(std::move(input))};
  if (!io::is_npy(input.path)) {
    input.bytes = growth_of_text * static_cast<Index>(fs::file_size(input.path));
    return {std::move(input)};
  }

  input.array = std::make_shared<const io::NpyArray>(input.path, memory);
  input.bytes = input.array->bytes_per_stream();
  std::vector<Input> streams(input.array->streams(), input);
  for (Index i = 0; input.array->is_fleet() && i < std::ssize(streams); ++i) {
    streams[i].name += fmt::format("-{}", i);
    streams[i].index_in_array = i;
  }
  return streams;
}

void refuse_clashes(const std::vector<Input>& inputs) {
  std::unordered_map<std::string_view, const Input*> owners;
  for (const Input& input : inputs) {
    const auto [owner, fresh] = owners.emplace(input.name, &input);
    if (fresh) continue;
    throw UsageError(fmt::format("{} and {} would both be named {}; give each its own NAME=PATH",
                                 owner->second->path.native(), input.path.native(),
                                 io::cited(input.name)));
  }
}

}  // namespace

io::Recording Input::read(const io::ReadOptions& options) const {
  io::Recording recording = array           ? array->read(index_in_array, options)
                            : parts.empty() ? io::read_file(path, options)
                                            : io::read_parts(path, parts, options);
  recording.stream = recording.stream.named(name);
  return recording;
}

std::string Input::label() const {
  const bool evident = name == default_name(path, !parts.empty());
  return evident ? path.native() : fmt::format("{} ({})", name, path.native());
}

std::vector<Input> list_inputs(const Settings& settings, Console& console) {
  const std::vector<Request> requests = list_requests(settings, console);
  Results<std::vector<Input>> found(requests.size());
  parallel_for(std::ssize(requests), [&](Index i) {
    const Index memory = settings.memory / 2 / std::ssize(requests);
    found[i] = result_of([&] { return streams_of(requests[i], memory); });
  });

  std::vector<Input> inputs;
  for (auto& streams : found) {
    if (streams.ok()) {
      std::move(streams.value().begin(), streams.value().end(), std::back_inserter(inputs));
    } else {
      console.fail(streams.message());
    }
  }
  refuse_clashes(inputs);
  return inputs;
}

}  // namespace eigenwatch::cli
