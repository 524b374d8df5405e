// A folder that lives as long as one test, and ways to look at what readers return.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "core/precision.hpp"
#include "eigenwatch/result.hpp"
#include "eigenwatch/stream.hpp"

namespace eigenwatch {

class ScratchTest : public testing::Test {
 protected:
  ScratchTest() {
    std::string pattern = std::filesystem::temp_directory_path() / "eigenwatch-XXXXXX";
    folder = ::mkdtemp(pattern.data());
  }
  ~ScratchTest() override { std::filesystem::remove_all(folder); }

  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(folder / name);  // Truncating it instead would wait for the disk.
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  std::filesystem::path folder;
};

inline std::ptrdiff_t count_entries(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline std::vector<double> values_of(const Stream& stream) {
  return with_type(stream.precision(), [&]<class T>(T) {
    std::vector<T> values(stream.rows() * stream.channels());
    stream.read({0, stream.rows()}, values.data());
    return std::vector<double>(values.begin(), values.end());
  });
}

/// The message of the Error that `action` throws.
std::string refusal_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace eigenwatch
