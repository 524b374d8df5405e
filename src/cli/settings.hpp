// What the command line asks for.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "eigenwatch/engine.hpp"
#include "eigenwatch/model_file.hpp"
#include "io/recording.hpp"

namespace eigenwatch::cli {

/// Ends the run with the status for wrong usage, as the library's own refusal of an option does.
using UsageError = std::invalid_argument;

struct Settings {
  std::vector<std::string> inputs;  ///< PATH or NAME=PATH.
  std::filesystem::path manifest;
  bool each = false;
  io::ReadOptions reading;

  std::filesystem::path models;
  std::optional<std::string> model;
  std::filesystem::path output;  ///< Empty for standard output.
  IfExists if_exists = IfExists::refuse;

  FitOptions fit;
  EngineOptions engine;
  Index memory = 0;  ///< Bytes, for rows, models and results together.

  bool fail_on_alarm = false;
  bool json = false;
  bool check = false;
};

}  // namespace eigenwatch::cli
