// Names in a message.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

namespace eigenwatch {

/// The first few, in quotes.
inline std::string listed(std::span<const std::string> names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 8);
  return fmt::format("\"{}\"{}", fmt::join(names.first(shown), "\", \""),
                     names.size() > shown ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace eigenwatch
