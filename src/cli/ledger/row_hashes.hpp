// Rows are recognised by their values alone, so that a file may be renamed, copied or saved again.
// The hashes are stored in models, so they must never change.
#pragma once

#include <span>
#include <vector>

#include "eigenwatch/stream.hpp"
#include "io/hash.hpp"

namespace eigenwatch::cli {

using io::Hash;

/// Long enough that even a few coarse channels do not repeat it by chance.
inline constexpr Index window_rows = 32;

/// One per row. The precision does not matter, and neither does what marks a gap.
std::vector<Hash> hash_rows(const Stream& stream, RowRange range);

/// The hash of consecutive rows. That of a single row is the row's own.
Hash hash_window(std::span<const Hash> rows);

/// From the hash of a full window, that of the window one row on.
Hash slide_window(Hash window, Hash leaving, Hash entering);

Index count_distinct(std::span<const Hash> rows);

}  // namespace eigenwatch::cli
