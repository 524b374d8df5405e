// Where an engine's time went, and which device did what.
#pragma once

#include <string>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

/// The wall-clock seconds during which a device had work. Its workers (the CPU's threads, a GPU's
/// lanes) overlap, so that time is divided in proportion to how they spent theirs.
struct Seconds {
  /// Inside RowSource::read.
  double read = 0;
  /// Moving data to and from a GPU, as far as the host does it or waits for it.
  double copy = 0;
  /// The rest, which includes idle CPU threads, and batches that have not ended yet.
  double compute = 0;

  double total() const { return read + copy + compute; }
};

struct DeviceUsage {
  std::string device;  ///< "cpu" or "cuda:N".
  /// Those that it finished, once per call. A stream that is split counts on each of its devices,
  /// and its rows are divided among them.
  Index streams = 0;
  Index rows = 0;
  /// Attempts that failed count too.
  Seconds seconds;
  Index bytes_to_device = 0;
  Index bytes_to_host = 0;
};

struct Usage {
  /// Those that were given work: the CPU first, then the GPUs by number.
  std::vector<DeviceUsage> devices;

  /// Summed over the devices, so it exceeds the time that passed where several worked at once.
  Seconds seconds() const;
};

}  // namespace eigenwatch
