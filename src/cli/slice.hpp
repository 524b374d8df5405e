// Some consecutive rows of a stream, with what the engine made of them.
#pragma once

#include "eigenwatch/model.hpp"

namespace eigenwatch::cli {

struct Slice {
  RowRange range;
  Stream input;  ///< Ends with the slice's rows; lags and smoothing need some before them.
  Scores scores = {};
  Matrix columns = {};

  /// Drops the results of the rows before its own.
  void drop_lead_in(Index rows);
  bool has_alarms() const;
};

/// The rows of a stream that the user should be told of.
class OddRows {
 public:
  void add(const Slice& slice);
  void add_notes(Index rows, std::vector<std::string>& notes) const;

 private:
  Index unscored_ = 0;
  Index incomplete_ = 0;
  Index out_of_range_ = 0;
};

}  // namespace eigenwatch::cli
