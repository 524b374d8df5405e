// What `fit` prints: a line for each stream.
#pragma once

#include "cli/fit_job.hpp"

namespace eigenwatch::cli {

class FitTable {
 public:
  FitTable(const Settings& settings, std::span<const Input> inputs);

  /// The first comes with the heading.
  std::string line(std::string_view name, const FitOutcome& outcome);

 private:
  struct Column {
    std::string_view heading;
    std::size_t width = 0;
    std::string (*cell)(const FitOutcome&) = nullptr;
  };

  std::size_t name_width_;
  std::vector<Column> columns_;
  bool headed_ = false;
};

}  // namespace eigenwatch::cli
