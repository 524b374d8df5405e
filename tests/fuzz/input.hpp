// What the fuzz targets share. Any outcome but success or an Error is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>

#include "eigenwatch/result.hpp"
#include "io/recording.hpp"

namespace eigenwatch::fuzz {

using Bytes = std::span<const std::uint8_t>;

/// Readers take paths, so the input becomes a file that lives in memory.
inline std::string as_file(Bytes bytes) {
  static const int file = ::memfd_create("input", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// The last byte picks the options, so that a plain sample serves as a seed.
inline io::ReadOptions take_options(Bytes& bytes) {
  io::ReadOptions options;
  if (bytes.empty()) return options;
  const auto has = [choice = bytes.back() ^ '\n'](int bit) { return (choice >> bit & 1) != 0; };
  bytes = bytes.first(bytes.size() - 1);
  options.transpose = has(0);
  options.growing = has(1);
  if (has(2)) options.missing = {"-999", "OVER"};
  if (has(3)) options.time = "0";
  if (has(4)) options.from = has(3) ? "1" : "2024-03-01";
  if (has(5)) options.columns = {"1:"};
  if (has(6)) options.text.header_line = 2;
  if (has(7)) options.time_format = "%F %T.%f";
  return options;
}

/// Reads every value and every time.
inline void consume(const io::Recording& recording) {
  const RowRange rows{0, recording.stream.rows()};
  Values values(recording.stream.precision(), rows.count * recording.stream.channels());
  recording.stream.read(rows, values.data());
  if (recording.times) recording.times({recording.first_row, rows.count});
}

inline int tolerate_refusal(const auto& work) {
  try {
    work();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the right answer to bad input.
  }
  return 0;
}

}  // namespace eigenwatch::fuzz
