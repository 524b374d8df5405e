// A folder's files as one stream.
#include "io/earliest_error.hpp"
#include "io/input_file.hpp"
#include "io/recording.hpp"
#include "io/refuse.hpp"
#include "io/stamps.hpp"

namespace eigenwatch::io {
namespace {

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

std::vector<Recording> read_each(const Paths& paths, ReadOptions options) {
  const auto size_of = [](const Path& path) { return static_cast<double>(InputFile(path).size()); };
  double total_size = 1;
  for (const auto& path : paths) total_size += size_of(path);

  options.rows = {};
  std::vector<Recording> parts(paths.size(), Recording{Matrix{}});
  parallel_for_earliest_error(std::ssize(paths), [&](Index i) {
    ReadOptions own = options;
    own.memory = static_cast<Index>(size_of(paths[i]) / total_size * options.memory);
    parts[i] = read_file(paths[i], own);
  });
  return parts;
}

/// Where `part` has each channel of `other`.
std::vector<Index> locate_channels(const Stream& other, const Stream& part, const Path& other_path,
                                   const Path& path) {
  const std::vector<std::string> names = part.channel_names().names;
  std::vector<Index> places;
  for (const std::string& name : other.channel_names().names) {
    places.push_back(std::find(names.begin(), names.end(), name) - names.begin());
    if (places.back() == std::ssize(names)) {
      refuse(path,
             "lacks channel {}, which {} has; pass --columns, or --each if the files are "
             "separate streams",
             cited(name), other_path.filename().native());
    }
  }
  return places;
}

/// The part with its channels in the order of the first part's.
Stream align(const Stream& first, const Stream& part, const Path& first_path, const Path& path) {
  if (part.channel_names().names == first.channel_names().names) return part;
  locate_channels(part, first, path, first_path);
  return part.select(locate_channels(first, part, first_path, path));
}

void refuse_overlap(const Recording& before, const Recording& part, const Path& before_path,
                    const Path& path) {
  if (!before.times || !part.times) return;
  const std::string end = before.times({before.stream.rows() - 1, 1})[0];
  const std::string start = part.times({0, 1})[0];
  if (surely_earlier(start, end)) {
    refuse(path,
           "starts at {}, before {} ends at {}, so the times overlap; pass --each if the files "
           "are separate streams, or --exclude the time to join them anyway",
           cited(start), before_path.filename().native(), cited(end));
  }
}

struct PartTimes {
  RowRange rows;
  TimeReader read;
};

std::vector<std::string> joined_times(const std::vector<PartTimes>& parts, RowRange range) {
  std::vector<std::string> times(range.count);
  auto part = std::partition_point(parts.begin(), parts.end(),
                                   [&](const PartTimes& p) { return p.rows.end() <= range.first; });
  for (; part != parts.end() && part->rows.first < range.end(); ++part) {
    if (!part->read) continue;
    const Index first = std::max(range.first, part->rows.first);
    const Index end = std::min(range.end(), part->rows.end());
    std::vector<std::string> own = part->read({first - part->rows.first, end - first});
    std::move(own.begin(), own.end(), times.begin() + (first - range.first));
  }
  return times;
}

}  // namespace

Recording read_parts(const Path& folder, const Paths& paths, const ReadOptions& options) {
  const std::vector<Recording> parts = read_each(paths, options);
  std::vector<Stream> streams;
  std::vector<PartTimes> times;
  std::vector<std::string> notes{fmt::format("joined {}, {} to {}", counted(paths.size(), "file"),
                                             paths.front().filename().native(),
                                             paths.back().filename().native())};
  std::vector<Part> files;
  Index rows = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    streams.push_back(align(parts[0].stream, parts[i].stream, paths[0], paths[i]));
    if (i > 0) refuse_overlap(parts[i - 1], parts[i], paths[i - 1], paths[i]);
    times.push_back({{rows, streams[i].rows()}, parts[i].times});
    files.emplace_back(parts[i].parts.front()).rows.first = rows;
    rows += streams[i].rows();
    for (const std::string& note : parts[i].notes) {
      if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
    }
  }

  const RowRange chosen = choose_rows(folder, options.rows, rows);
  Recording joined{
      Stream::join(std::move(streams)).slice(chosen), chosen.first, {}, notes, std::move(files)};
  if (parts[0].times) joined.times = std::bind_front(joined_times, std::move(times));
  return joined;
}

}  // namespace eigenwatch::io
