// How many cells of each kind a column or a line holds.
#pragma once

#include <array>

#include "eigenwatch/array.hpp"
#include "io/text/cells.hpp"

namespace eigenwatch::io {

class Tally {
 public:
  void add(CellKind kind) { ++counts_[static_cast<int>(kind)]; }
  void add(const Tally& other) {
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) counts_[kind] += other.counts_[kind];
  }

  Index numbers() const { return count(CellKind::number); }
  Index stamps() const { return count(CellKind::stamp); }
  Index garbled() const { return count(CellKind::garbled); }
  Index texts() const { return count(CellKind::text); }
  Index filled() const { return numbers() + stamps() + garbled() + texts(); }

  bool mostly_stamps() const { return 2 * stamps() > filled(); }
  bool mostly_numbers() const { return numbers() > 0 && 2 * (numbers() + garbled()) >= filled(); }

 private:
  Index count(CellKind kind) const { return counts_[static_cast<int>(kind)]; }

  std::array<Index, 5> counts_{};
};

}  // namespace eigenwatch::io
