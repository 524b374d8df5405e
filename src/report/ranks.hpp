// The rank-sum statistic of any number of rows, in bounded memory.
#pragma once

#include <cstdint>
#include <vector>

#include "eigenwatch/array.hpp"

namespace eigenwatch::report {

/// Counts the healthy and the faulty rows at each distinct value. Where there are too many values,
/// it drops as few of their last bits as it must, so the order of the rows changes nothing.
class Ranks {
 public:
  struct Auc {
    double value;
    double error;  ///< The most that the dropped bits can have moved it.
  };

  explicit Ranks(Index most_values = Index{1} << 19) : most_values_(most_values) {}

  void add(double value, bool faulty);
  void add(const Ranks& other);
  /// NaN without rows of both kinds.
  Auc auc();

 private:
  struct Tie {
    std::uint64_t key;  ///< Orders as the values do.
    Index healthy;
    Index faulty;
  };

  void append(Tie tie);
  void settle();
  void join_ties();

  Index most_values_;
  std::vector<Tie> ties_;
  Index settled_ = 0;  // So many come first, ascending and distinct.
  std::uint64_t kept_bits_ = ~std::uint64_t{0};
};

}  // namespace eigenwatch::report
