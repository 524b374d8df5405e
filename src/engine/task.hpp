// What an engine call asks of the scheduler, and what it hears back.
#pragma once

#include <functional>
#include <optional>

#include "backend/backend.hpp"
#include "eigenwatch/model.hpp"

namespace eigenwatch {

using Streams = std::span<const Stream>;
/// Where a batch's streams are in the whole call.
using Positions = std::span<const Index>;

using ModelOf = std::function<const Model&(Index position)>;

struct Cost {
  /// Roughly, over the rows. "auto" picks a device from it.
  double passes = 1;
  /// Of the rows, that the work keeps on the device beside them.
  Index copies = 0;
  /// The products per value in a pass, where they are fewer than the channels.
  Index width = max_channels;
};

struct Task {
  /// Does the work for one batch. It may run again for the same streams after an exception.
  std::function<void(Backend&, Streams batch, Positions)> run;
  Cost cost;
};

/// What became of one stream, apart from the work's own result.
struct Outcome {
  std::optional<Error> error;
  std::string device;
  std::string note;

  bool waiting() const { return !error && device.empty(); }
};

/// One call's streams on their way through the devices.
struct Call {
  Streams streams;
  const Task& task;
  std::span<Outcome> outcomes;
};

/// Call it in a catch block.
inline Error caught_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::out_of_memory, "there is not enough memory"};
  } catch (const std::exception& error) {
    return {Status::bad_input, error.what()};
  }
}

}  // namespace eigenwatch
