// Bytes that several threads draw on.
#pragma once

#include <atomic>
#include <memory>

#include "eigenwatch/array.hpp"

namespace eigenwatch {

class Budget {
 public:
  /// Returns its bytes when the last copy goes. It must not outlive the budget.
  using Lease = std::shared_ptr<void>;

  explicit Budget(Index bytes) : left_(bytes) {}

  /// Null where too little is left.
  Lease try_take(Index bytes) {
    Index left = left_;
    do {
      if (left < bytes) return nullptr;
    } while (!left_.compare_exchange_weak(left, left - bytes));
    return {this, [bytes](Budget* budget) { budget->left_ += bytes; }};
  }

 private:
  std::atomic<Index> left_;
};

}  // namespace eigenwatch
