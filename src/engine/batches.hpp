// The batches of one call that wait for a GPU lane.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "backend/backend.hpp"

namespace eigenwatch {

/// Safe to take from on several threads. The batches depend on the call alone, not on timing.
class BatchQueue {
 public:
  static constexpr int any_device = -1;

  /// Cuts the streams at these positions into batches of about `batch_bytes`, and into at least one
  /// per lane where that lets copies overlap. Only device `home` may take them.
  void add(std::span<const Stream> streams, std::span<const Index> positions, int home,
           Index batch_bytes, int lanes);

  /// Empty once nothing is left for this device.
  std::vector<Index> take(int ordinal);

  Index size() const { return size_; }

 private:
  std::mutex mutex_;
  std::map<int, std::deque<std::vector<Index>>> waiting_;
  Index size_ = 0;
};

}  // namespace eigenwatch
