// The outcome for one stream. A bad stream gets a status while the others finish; only misuse of
// the API throws (std::invalid_argument).
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace eigenwatch {

enum class Status {
  ok,
  bad_input,        ///< The data or file is unreadable, malformed or past a limit.
  too_few_rows,     ///< The message says how many are needed.
  no_variation,     ///< Every channel is constant.
  wrong_channels,   ///< The channels do not fit the model or the options.
  numerical_error,  ///< The values are out of range, or a solver did not converge.
  out_of_memory,
  device_error,  ///< A device that was asked for by name is absent or faulty.
  write_error,
  cancelled,  ///< Its Pipeline was cancelled first.
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

template <class T>
class Result {
 public:
  Result() = default;
  Result(T value) : value_(std::move(value)), status_(Status::ok) {}
  Result(const Error& error) : status_(error.status()), message_(error.what()) {}

  bool ok() const { return status_ == Status::ok; }
  Status status() const { return status_; }
  /// The cause of a failure and the way out. It leaves naming the stream to the caller.
  const std::string& message() const { return message_; }
  Error error() const { return {status_, message_}; }

  /// Throws the failure as an Error.
  const T& value() const& { return ok() ? *value_ : throw error(); }
  T& value() & { return ok() ? *value_ : throw error(); }
  T value() && { return std::move(value()); }

  /// Where the work ran: "cpu", "cuda:N", or "cuda:0+cuda:1" for a stream that was split.
  std::string device;
  /// What the user should know, such as gaps, constant channels or a fallback to the CPU.
  std::vector<std::string> notes;

 private:
  std::optional<T> value_;
  Status status_ = Status::bad_input;
  std::string message_;
};

/// One result per stream, in the order of the call.
template <class T>
using Results = std::vector<Result<T>>;

}  // namespace eigenwatch
