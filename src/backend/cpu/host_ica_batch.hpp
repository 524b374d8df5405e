// FastICA's state and steps on the host, wherever the sums come from.
#pragma once

#include "backend/backend.hpp"

namespace eigenwatch::cpu {

/// Leaves only sums_at() to supply, which it calls for one job at a time.
class HostIcaBatch : public IcaBatch {
 public:
  HostIcaBatch(std::span<const IcaJob> jobs, const IcaSettings& settings);

  bool any_running() final;
  void accumulate_contrast() final;
  void newton_step() final;
  std::vector<IcaOutcome> outcomes() final;

 protected:
  const IcaSettings& settings() const { return settings_; }

 private:
  struct Iteration {
    int size;
    std::vector<double> memory;
    Array<double> work;
    ContrastSums sums;
    IcaProgress progress;

    IcaState state() { return {memory.data(), size}; }
  };

  std::vector<Iteration> iterations_;
  IcaSettings settings_;
};

}  // namespace eigenwatch::cpu
