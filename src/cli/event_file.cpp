#include "cli/event_file.hpp"

#include <fcntl.h>
#include <fmt/compile.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "cli/csv.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {
namespace {

constexpr Index listed_channels = 3;
constexpr std::string_view events_header =
    "stream,start,end,peak,rows,start_time,end_time,peak_time,peak_score,limit,"
    "channel,fault_size,fault_spread,channel_2,fault_size_2,channel_3,fault_size_3,out_of_range";

std::string lines_of(std::span<const Event> events, const Subject& subject) {
  std::vector<Index> rows;
  for (const Event& event : events) {
    rows.insert(rows.end(), {event.rows.first, event.rows.end() - 1, event.peak_row});
  }
  const std::vector<std::string> times = subject.timeline.times_of(rows);
  const std::string stream = as_cell(subject.input.name);

  std::string text;
  for (std::size_t first = 0; const Event& event : events) {
    const auto add = [&](std::string_view cell) { (text += ',') += cell; };
    text += stream;
    for (std::size_t i = first; i < first + 3; ++i) {
      add(std::to_string(subject.timeline.number_of(rows[i])));
    }
    add(std::to_string(event.rows.count));
    for (std::size_t i = first; i < first + 3; ++i) add(as_cell(times[i]));
    add(as_cell(event.peak_score));
    add(as_cell(event.limit));
    const std::span<const Cause> causes = event.responsible();
    for (Index c = 0; c < listed_channels; ++c) {
      const bool listed = c < std::ssize(causes);
      add(listed ? as_cell(subject.model.channels.names[causes[c].channel]) : "");
      add(listed ? as_cell(causes[c].size) : "");
      if (c == 0) add(listed ? as_cell(causes[c].spread) : "");
    }
    add(std::to_string(event.out_of_range_rows));
    text += '\n';
    first += 3;
  }
  return text;
}

std::string first_cell(const std::string& line) {
  bool quoted = false;
  const auto ends_it = [&](char c) { return (quoted ^= c == '"') ? false : c == ','; };
  return {line.begin(), std::ranges::find_if(line, ends_it)};
}

}  // namespace

EventFile::EventFile(std::filesystem::path file, const Staging& staging)
    : file_(std::move(file)), staging_(staging) {
  std::string name = file_.parent_path() / ".eigenwatch-events-XXXXXX";
  waiting_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (waiting_ < 0) io::refuse_to_write(file_);
  ::unlink(name.c_str());
}

EventFile::~EventFile() { ::close(waiting_); }

EventFile::Lines EventFile::set_aside(std::span<const Event> events, const Subject& subject) {
  const std::string text = lines_of(events, subject);
  const std::scoped_lock lock(mutex_);
  const Index offset = ::lseek(waiting_, 0, SEEK_CUR);
  io::write_all(waiting_, text, file_);
  return {offset, std::ssize(text)};
}

void EventFile::replace(std::string_view stream, std::vector<Lines> lines) {
  const std::scoped_lock lock(mutex_);
  streams_[as_cell(stream)] = std::move(lines);
}

void EventFile::publish() const {
  for (bool published = streams_.empty(); !published;) {
    const std::optional<io::FileVersion> found = io::version_of(file_);
    const auto merged = staging_.begin(file_);
    merge_into(*merged);
    published = merged->publish_over(found);
  }
}

void EventFile::merge_into(io::StagedFile& merged) const {
  constexpr std::size_t bytes_per_write = 1 << 20;
  std::string text = std::string(events_header) + '\n';
  const auto add = [&](std::string_view more) {
    text += more;
    if (text.size() >= bytes_per_write) merged.write(std::exchange(text, ""));
  };
  auto own = streams_.begin();
  const auto add_own_stream = [&] {
    for (const Lines lines : (own++)->second) add(read(lines));
  };

  const bool exists = std::filesystem::exists(std::filesystem::symlink_status(file_));
  std::ifstream earlier;
  if (std::filesystem::is_regular_file(file_)) earlier.open(file_);
  std::string line;
  if (exists && (!std::getline(earlier, line) || line != events_header)) {
    io::refuse(file_,
               "is not as score wrote it, so it stays and the events are missing; move it "
               "away, or pass another folder to -o");
  }
  while (std::getline(earlier, line)) {
    const std::string stream = first_cell(line);
    while (own != streams_.end() && io::naturally_less(own->first, stream)) add_own_stream();
    if (!streams_.contains(stream)) add(line += '\n');
  }
  if (earlier.bad()) io::refuse(file_, "cannot be read");
  while (own != streams_.end()) add_own_stream();
  merged.write(text);
}

std::string EventFile::read(Lines lines) const {
  std::string text(lines.bytes, '\0');
  if (::pread(waiting_, text.data(), text.size(), lines.offset) != lines.bytes) {
    io::refuse_to_write(file_);
  }
  return text;
}

}  // namespace eigenwatch::cli
