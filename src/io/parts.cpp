// A folder's files as one stream.
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "io/arrays/array_file.hpp"
#include "io/earliest_error.hpp"
#include "io/input_file.hpp"
#include "io/recording.hpp"
#include "io/refuse.hpp"
#include "io/side_by_side.hpp"
#include "io/text/reader.hpp"
#include "io/time/stamps.hpp"
#include "io/time/timeline.hpp"

namespace eigenwatch::io {
namespace {

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

/// A logger that has just begun a file must not cost the stream.
Paths without_begun(const Paths& paths, const ReadOptions& options,
                    std::vector<std::string>& notes) {
  Paths filled;
  for (const Path& path : paths) {
    try {
      if (has_only_begun(path)) read_file(path, {.text = options.text});
      filled.push_back(path);
    } catch (const Error&) {
      if (!has_only_begun(path) || !is_text(path)) throw;
      notes.push_back(path.filename().native() + " has no rows yet");
    }
  }
  return filled.empty() ? paths : filled;
}

/// Names that differ only in case from those of `first` take its spelling.
Stream spelt_like(const Stream& part, const ChannelNames& first) {
  ChannelNames own = part.channel_names();
  if (own.names == first.names || !own.from_header) return part;
  const std::unordered_set<std::string> present(own.names.begin(), own.names.end());
  const std::unordered_set<std::string> known(first.names.begin(), first.names.end());
  std::unordered_map<std::string, std::string> unmatched;
  for (const std::string& name : first.names) {
    if (!present.contains(name)) unmatched.emplace(lower_case(name), name);
  }
  for (std::string& name : own.names) {
    if (known.contains(name)) continue;
    if (auto match = unmatched.extract(lower_case(name))) name = match.mapped();
  }
  return part.with_channels(std::move(own));
}

std::vector<Recording> read_each(const Paths& paths, ReadOptions options) {
  const auto size_of = [](const Path& path) { return static_cast<double>(InputFile(path).size()); };
  double total_size = 1;
  for (const auto& path : paths) total_size += size_of(path);

  options.rows = {};
  options.from = options.to = "";
  options.check_times = false;
  std::vector<Recording> parts(paths.size(), Recording{Matrix{}});
  parallel_for_earliest_error(std::ssize(paths), [&](Index i) {
    ReadOptions own = options;
    own.memory = static_cast<Index>(size_of(paths[i]) / total_size * options.memory);
    parts[i] = read_file(paths[i], own);
  });
  const ChannelNames first = parts[0].stream.channel_names();
  for (Recording& part : parts) part.stream = spelt_like(part.stream, first);
  return parts;
}

/// Every channel that any part has, in the order in which they first appear. Throws Error for a
/// part that does not look like the same stream.
ChannelNames gather_channels(const std::vector<Recording>& parts, const Paths& paths) {
  ChannelNames all = parts[0].stream.channel_names();
  std::unordered_set<std::string> known(all.names.begin(), all.names.end());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const ChannelNames own = parts[i].stream.channel_names();
    const bool by_name = own.from_header && all.from_header;
    const bool by_place =
        !own.from_header && !all.from_header && own.before_selection == all.before_selection;
    const bool shares =
        std::ranges::any_of(own.names, [&](auto& name) { return known.contains(name); });
    if (own.names != all.names && !((by_name || by_place) && shares)) {
      refuse(paths[i],
             "has the channels {}, but {} has {}; pass --columns, or --each if the files are "
             "separate streams",
             printable(first_few(own.names)), paths[0].filename().native(),
             printable(first_few(parts[0].stream.channel_names().names)));
    }
    for (const std::string& name : own.names) {
      if (known.insert(name).second) all.names.push_back(name);
    }
  }
  if (all.from_header) all.before_selection = std::ssize(all.names);
  return all;
}

/// The part with these channels, as gaps where it lacks them, which are added to `lacking`.
Stream align(const Stream& part, const ChannelNames& channels, std::vector<std::string>& lacking) {
  const std::vector<std::string> names = part.channel_names().names;
  if (names == channels.names) return part;
  std::unordered_map<std::string_view, Index> places;
  for (const std::string& name : names) places.emplace(name, std::ssize(places));
  std::vector<Index> order;
  for (const std::string& name : channels.names) {
    const auto [place, fresh] = places.emplace(name, std::ssize(places));
    if (fresh) lacking.push_back(cited(name));
    order.push_back(place->second);
  }
  static constexpr float gap = NAN;
  const View gaps{&gap, Precision::float32, part.rows(), std::ssize(places) - part.channels(), 0,
                  0};
  return (gaps.channels > 0 ? side_by_side({part, gaps}) : part)
      .select(order)
      .with_channels(channels);
}

void refuse_overlap(const Recording& before, const Recording& part, const Path& before_path,
                    const Path& path, Clock clock) {
  if (!before.times || !part.times) return;
  const std::string end = before.times.at(before.stream.rows() - 1);
  const std::string start = part.times.at(0);
  if (earlier_in_every_order(clock.read(start), clock.read(end))) {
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

/// A part without times has empty ones.
TimeReader join_times(std::vector<PartTimes> parts) {
  return [parts = std::move(parts)](RowRange range, const TimeReader::Visitor& visitor) {
    auto part = std::partition_point(parts.begin(), parts.end(), [&](const PartTimes& p) {
      return p.rows.end() <= range.first;
    });
    for (; part != parts.end() && part->rows.first < range.end(); ++part) {
      const Index first = std::max(range.first, part->rows.first);
      const Index count = std::min(range.end(), part->rows.end()) - first;
      if (!part->read) {
        visitor(std::vector<std::string_view>(count), first);
        continue;
      }
      part->read.visit({first - part->rows.first, count},
                       [&](std::span<const std::string_view> times, Index row) {
                         visitor(times, part->rows.first + row);
                       });
    }
  };
}

}  // namespace

Recording read_parts(const Path& folder, const Paths& listed, const ReadOptions& options) {
  std::vector<std::string> notes;
  const Paths paths = without_begun(listed, options, notes);
  const std::vector<Recording> parts = read_each(paths, options);
  std::vector<Stream> streams;
  std::vector<PartTimes> times;
  notes.push_back(fmt::format("joined {}, {} to {}", counted(paths.size(), "file"),
                              paths.front().filename().native(), paths.back().filename().native()));
  const ChannelNames channels = gather_channels(parts, paths);
  std::vector<std::string> incomplete;
  std::vector<Part> files;
  Index rows = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::vector<std::string> lacking;
    streams.push_back(align(parts[i].stream, channels, lacking));
    if (!lacking.empty())
      incomplete.push_back(
          fmt::format("{} ({})", paths[i].filename().native(), first_few(lacking)));
    if (i > 0)
      refuse_overlap(parts[i - 1], parts[i], paths[i - 1], paths[i], Clock(options.time_format));
    times.push_back({{rows, streams[i].rows()}, parts[i].times});
    files.emplace_back(parts[i].parts.front()).rows.first = rows;
    rows += streams[i].rows();
    for (const std::string& note : parts[i].notes) {
      if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
    }
  }

  if (!incomplete.empty())
    notes.push_back("channels are missing, and read as gaps, in " + first_few(incomplete));

  const TimeReader all_times = parts[0].times ? join_times(std::move(times)) : TimeReader();
  const RowRange chosen = choose_rows(folder, options, rows, all_times);
  const Stream joined = Stream::join(std::move(streams)).slice(chosen);
  return with_times_checked(
      folder, {joined, chosen.first, all_times, std::move(notes), std::move(files)}, options);
}

}  // namespace eigenwatch::io
