// Small operations on bytes of text. None depends on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace eigenwatch::io {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

inline bool has_digit(std::string_view text) {
  return std::any_of(text.begin(), text.end(), is_digit);
}

inline bool equal_but_for_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) {
           return to_lower(x) == to_lower(y);
         });
}

inline std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), to_lower);
  return text;
}

/// Ignores case.
inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return equal_but_for_case(text, word); });
}

/// The number that the whole text spells.
template <class T>
std::optional<T> parse_whole(std::string_view text, auto... base) {
  T value{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value, base...);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// Writes control characters and bytes that are not UTF-8 as \xNN, so that none reaches a terminal.
std::string printable(std::string_view text);

/// Writes '%', and each byte that `must_escape` picks, as %XX.
std::string percent_encode(std::string_view text, bool (*must_escape)(unsigned char));
std::string percent_decode(std::string_view text);

/// Compares runs of digits by value, so that "part-2" comes before "part-10".
bool naturally_less(std::string_view a, std::string_view b);

}  // namespace eigenwatch::io
