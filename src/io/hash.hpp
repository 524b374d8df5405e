// Fingerprints of bytes. They are stored, so they must never change.
#pragma once

#include <cstdint>
#include <string_view>

namespace eigenwatch::io {

using Hash = std::uint64_t;

/// XXH3-64. Passing an earlier hash as the seed chains the two.
Hash hash_of(std::string_view bytes, Hash seed = 0);

}  // namespace eigenwatch::io
