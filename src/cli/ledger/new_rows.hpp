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
    Index input_row = 0;     ///< Counted across the input's parts, from its first chosen row.
  };

  Ledger ledger;              ///< With these rows entered as learnt.
  std::vector<Piece> pieces;  ///< Oldest first, as far as can be told.
  std::vector<std::string> notes;
  Index samples_per_row = 1;
  std::vector<Stream> passage_rows = {};  ///< Of the ledger's last passages: those that are new.

  /// Needs at least one piece.
  Stream joined() const;
  /// Marks the new passages by these channels alone, as a later update will read them.
  void mark_by(const ChannelNames& channels);
  /// Enters rows of the joined stream, once framed, as not learnt after all.
  void leave_out(const std::vector<RowRange>& ranges);
};

/// `model` is null before the first fit. With `take_left_out`, rows that were left out as alarms
/// are new again. Under a framing, rows are samples, and only whole windows or cycles are taken.
/// Throws Error where old rows cannot be told from new ones.
NewRows find_new_rows(const Input& input, const Model* model, const io::ReadOptions& options,
                      const Framing& framing, bool take_left_out);

}  // namespace eigenwatch::cli
