// The module's readers.
#pragma once

#include <memory>
#include <stdexcept>

#include "io/formats/container.hpp"

namespace eigenwatch::io {

/// A file that lists more arrays than this is refused.
inline constexpr std::size_t max_variables = 1 << 16;

/// With `matlab`, only arrays of a numeric MATLAB class are listed.
std::unique_ptr<Container> open_hdf5(const char* path, bool matlab, Index cache_bytes);
std::unique_ptr<Container> open_mat(const char* path);
std::unique_ptr<Container> open_wav(const char* path);

[[noreturn]] void fail_truncated(Index claimed_bytes, Index held_bytes);
void require_few_enough(std::size_t variables);

}  // namespace eigenwatch::io
