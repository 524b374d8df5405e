// How every reader words a failure: the file, then the place, the cause and the way out.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "eigenwatch/result.hpp"
#include "io/strings.hpp"

namespace eigenwatch::io {

template <class... Args>
[[noreturn]] void refuse(const std::filesystem::path& file, fmt::format_string<Args...> cause,
                         Args&&... args) {
  throw Error(Status::bad_input,
              file.native() + ": " + fmt::format(cause, std::forward<Args>(args)...));
}

/// Text from a file, in quotes and short enough for a message.
inline std::string cited(std::string_view text) {
  constexpr std::size_t most = 60;
  return fmt::format("\"{}{}\"", printable(text.substr(0, most)), text.size() > most ? "..." : "");
}

/// "1 row", "2 rows".
inline std::string counted(std::integral auto count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a, b, c and 5 more".
inline std::string first_few(const std::vector<std::string>& items, std::ptrdiff_t most = 8) {
  const std::ptrdiff_t shown = std::min(std::ssize(items), most);
  const std::ptrdiff_t more = std::ssize(items) - shown;
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace eigenwatch::io
