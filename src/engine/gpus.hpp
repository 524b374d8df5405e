// The CUDA devices that an engine may use, opened on first need.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "backend/backend.hpp"
#include "eigenwatch/engine.hpp"

namespace eigenwatch {

class Gpus {
 public:
  /// Opens a device that is asked for by name at once, and throws DeviceError if it cannot.
  explicit Gpus(const EngineOptions& options);

  bool automatic() const { return choice_ == Choice::automatic; }
  bool forbidden() const { return choice_ == Choice::cpu; }
  bool started() const;

  /// Every usable device by ordinal. Under "auto" each has passed the self-check, and there may be
  /// none. Starts CUDA.
  const std::map<int, std::unique_ptr<Device>>& usable();
  /// Why a device that is present cannot be used, or empty. Call usable() first.
  const std::string& trouble() const { return trouble_; }

 private:
  enum class Choice { automatic, cpu, cuda };

  void open_devices();

  Choice choice_ = Choice::automatic;
  std::optional<int> ordinal_;
  Index memory_;
  mutable std::mutex mutex_;
  bool started_ = false;
  std::map<int, std::unique_ptr<Device>> devices_;
  std::string trouble_;
};

}  // namespace eigenwatch
