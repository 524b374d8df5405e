// The rows of an input that a model has not been given yet.
#pragma once

#include "cli/inputs.hpp"
#include "cli/ledger/ledger.hpp"

namespace eigenwatch::cli {

struct NewRows {
  /// Some rows of one passage.
  struct Piece {
    Index passage = 0;
    Index first_row = 0;  ///< Within the passage.
    Stream rows;
    bool continues = false;  ///< Whether older rows stand above it in its file.
  };

  Ledger ledger;              ///< With these rows entered as learnt.
  std::vector<Piece> pieces;  ///< Oldest first, as far as can be told.
  std::vector<std::string> notes;

  /// Needs at least one piece.
  Stream joined() const;
  /// Enters rows of the joined stream as not learnt after all.
  void leave_out(const std::vector<RowRange>& ranges);
};

/// `model` is null before the first fit. With `take_left_out`, rows that were left out as alarms
/// are new again. Throws Error where old rows cannot be told from new ones.
NewRows find_new_rows(const Input& input, const Model* model, const io::ReadOptions& options,
                      bool take_left_out);

}  // namespace eigenwatch::cli
