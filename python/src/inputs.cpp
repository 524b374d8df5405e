#include "inputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <unistd.h>

#include <system_error>

#include "cli/folders.hpp"
#include "convert.hpp"
#include "core/isolation.hpp"
#include "engine/task.hpp"
#include "interrupt.hpp"
#include "io/arrays/array_file.hpp"
#include "io/time/timeline.hpp"

namespace eigenwatch::python {
namespace {

/// The last two axes of the array, at this position along any axis before them.
View view_in(const AnyArray& array, Index position) {
  const bool narrow = array.dtype() == nb::dtype<float>();
  if (!narrow && array.dtype() != nb::dtype<double>())
    throw nb::type_error("an array on a GPU must hold float32 or float64");
  if (array.ndim() != 2 && array.ndim() != 3)
    throw std::invalid_argument("an array must be rows by channels, or a fleet of those");
  const std::size_t rows = array.ndim() - 2;
  const auto itemsize = static_cast<Index>(array.itemsize());
  return {static_cast<const std::byte*>(array.data()) + position * array.stride(0) * itemsize,
          narrow ? Precision::float32 : Precision::float64,
          static_cast<Index>(array.shape(rows)),
          static_cast<Index>(array.shape(rows + 1)),
          array.stride(rows),
          array.stride(rows + 1),
          array.device_type() == nb::device::cuda::value ? Memory::device : Memory::host};
}

/// Packed rows in an open file, which need not have a name.
class SpooledRows final : public RowSource {
 public:
  SpooledRows(int descriptor, Index rows, Index channels, Precision precision)
      : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
        rows_(rows),
        channels_(channels),
        precision_(precision) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "dup");
  }
  SpooledRows(const SpooledRows&) = delete;
  SpooledRows& operator=(const SpooledRows&) = delete;
  ~SpooledRows() override { close(descriptor_); }

  Index rows() const override { return rows_; }
  Index channels() const override { return channels_; }
  Precision precision() const override { return precision_; }

  void read(RowRange range, void* destination) const override {
    const Index row_bytes = channels_ * bytes_per_value(precision_);
    for (Index done = 0; done < range.count * row_bytes;) {
      const Index got = pread(descriptor_, static_cast<std::byte*>(destination) + done,
                              range.count * row_bytes - done, range.first * row_bytes + done);
      if (got <= 0) throw Error(Status::bad_input, "the temporary file cannot be read back");
      done += got;
    }
  }

 private:
  int descriptor_;
  Index rows_, channels_;
  Precision precision_;
};

/// What the input calls its rows. It outlives the Rows, so that their values can be freed.
struct Times {
  io::TimeReader reader;
  Index first_row = 0;
};

/// By the readers' rule, so that a table and its file are scored alike.
io::Recording with_gaps_in_time(io::Recording rows, nb::handle given) {
  const auto seconds = from_python<std::vector<double>>("seconds", given);
  if (std::ssize(seconds) != rows.stream.rows())
    throw std::invalid_argument("there must be one time for each row");
  const io::TimeReader times([&](RowRange range) {
    std::vector<std::string> texts;
    for (Index row = range.first; row < range.end(); ++row)
      texts.push_back(fmt::format("{:.9f}", seconds[row]));
    return texts;
  });
  const nb::gil_scoped_release unlocked;
  ThreadPool(1).run(
      [&] { rows.stream = io::with_times_checked({}, {rows.stream, 0, times}, {}).stream; });
  return rows;
}

struct FileRequest {
  std::filesystem::path path;
  std::string name;
  io::ReadOptions options;
  std::optional<Index> entry = {};  ///< In a file that holds a fleet.
  std::optional<ChannelNames> wanted = {};

  io::Recording read(Index memory) const {
    io::ReadOptions chosen = options;
    chosen.memory = memory;
    chosen.wanted = wanted ? &*wanted : nullptr;
    if (entry) {
      chosen.memory = 0;  // Or each of its streams would keep the whole fleet.
      const auto array = io::open_array(path, chosen);
      if (!array || *entry >= array->streams())
        throw Error(Status::bad_input, path.native() + ": changed while it was being read");
      return array->read(*entry, chosen);
    }
    if (!std::filesystem::is_directory(path)) return io::read_file(path, chosen);
    const auto entries = cli::list_folder(path);
    if (entries.empty()) throw Error(Status::bad_input, path.native() + ": is an empty folder");
    return io::read_parts(path, {entries.begin(), entries.end()}, chosen);
  }
};

/// Each request is (path, name, options, entry, wanted). Gives Rows or an exception for each.
nb::list read_files(const nb::list& given, int threads, Index memory) {
  std::vector<FileRequest> requests;
  for (const nb::handle request : given) {
    requests.push_back({nb::cast<std::filesystem::path>(request[0]),
                        from_python<std::string>("name", request[1]),
                        from_python<io::ReadOptions>("options", request[2]),
                        from_python<std::optional<Index>>("entry", request[3]),
                        from_python<std::optional<ChannelNames>>("wanted", request[4])});
  }
  Results<io::Recording> recordings(requests.size());
  run_unlocked(Duration::open, [&] {
    ThreadPool(threads).run([&] {
      for_each_isolated(recordings, [&](Index i) {
        try {
          recordings[i] = requests[i].read(memory / std::ssize(requests));
        } catch (const std::exception&) {
          throw caught_error();
        }
        Stream& stream = recordings[i].value().stream;
        stream = stream.named(requests[i].name);
      });
    });
  });
  nb::list outcomes;
  for (Result<io::Recording>& recording : recordings) {
    outcomes.append(recording.ok() ? nb::cast(std::move(recording.value()))
                                   : exception_of(recording.error()));
  }
  return outcomes;
}

nb::object streams_in_file(const std::filesystem::path& file, const nb::dict& keywords) {
  auto options = from_keywords<io::ReadOptions>(keywords);
  options.memory = 0;
  const auto array = io::open_array(file, options);
  return array && array->is_fleet() ? nb::cast(array->streams()) : nb::none();
}

}  // namespace

Inputs::Inputs(const nb::list& given) {
  for (const nb::handle item : given) {
    if (nb::isinstance<io::Recording>(item)) {
      recordings.push_back(nb::cast<const io::Recording*>(item));
      streams.push_back(recordings.back()->stream);
      continue;
    }
    const AnyArray& array = arrays.emplace_back(nb::cast<AnyArray>(item, false));
    const Index count = array.ndim() == 3 ? static_cast<Index>(array.shape(0)) : 1;
    for (Index position = 0; position < count; ++position)
      streams.emplace_back(view_in(array, position));
    recordings.resize(streams.size());
  }
}

void bind_inputs(nb::module_& module) {
  nb::class_<Times>(module, "Times")
      .def("__call__", [](const Times& times, Index count, Index step) -> nb::object {
        if (times.reader)
          return to_python(io::times_every(times.reader, times.first_row, count, step));
        return nb::module_::import_("builtins")
            .attr("range")(times.first_row, times.first_row + count * step, step);
      });

  nb::class_<io::Recording>(module, "Rows")
      .def("named",
           [](io::Recording rows, const nb::str& name, const nb::list& channels) {
             rows.stream = rows.stream.named(text_from_python(name));
             if (!channels.empty()) {
               rows.stream = rows.stream.with_channel_names(
                   from_python<std::vector<std::string>>("channels", channels));
             }
             return rows;
           })
      .def("with_gaps_in_time", &with_gaps_in_time)
      .def_prop_ro("times",
                   [](const io::Recording& rows) { return Times{rows.times, rows.first_row}; });

  module.def("rows_of", [](nb::handle given) {
    const auto array = std::make_shared<AnyArray>(nb::cast<AnyArray>(given, false));
    const Index count = array->ndim() == 3 ? static_cast<Index>(array->shape(0)) : 1;
    nb::list streams;
    for (Index position = 0; position < count; ++position)
      streams.append(io::Recording{Stream(view_in(*array, position), array)});
    return streams;
  });
  module.def("spooled", [](int descriptor, Index rows, Index channels, const nb::str& precision) {
    return io::Recording{Stream(std::make_shared<SpooledRows>(
        descriptor, rows, channels, from_python<Precision>("precision", precision)))};
  });
  module.def("read_files", &read_files);
  module.def("streams_in_file", &streams_in_file);
}

}  // namespace eigenwatch::python
