// Numbers as text, at the speed that files of scores need. The text is that of fmt's "{}": the
// shortest that reads back exactly.
#pragma once

#include <fmt/compile.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "eigenwatch/array.hpp"

namespace eigenwatch::cli {

/// put_number may write to so many bytes, however short the number.
inline constexpr std::size_t room_for_number = 48;

inline constexpr std::uint64_t zero_digits = 0x30303030'30303030;

/// The eight digits of a number below 10^8, as they lie in memory. Each step splits every lane of
/// the word in two, dividing by a multiplication.
[[gnu::always_inline]] inline std::uint64_t eight_digits(std::uint32_t number) {
  static_assert(std::endian::native == std::endian::little);
  const std::uint64_t fours = number / 10'000 | std::uint64_t{number % 10'000} << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F'0000007F;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000F000F'000F000F;
  return (tens | (twos - 10 * tens) << 8) + zero_digits;
}

/// Returns the end of the text, which is empty for NaN. fmt finds the digits, but would take longer
/// to lay them out than to find them. For common sizes, this does so without branching on lengths.
template <Real T>
char* put_number(char* out, T value) {
  const T size = std::abs(value);
  if (!(size >= static_cast<T>(1e-4) && size < static_cast<T>(1e7))) {
    return std::isnan(value) ? out : fmt::format_to(out, FMT_COMPILE("{}"), value);
  }
  *out = '-';
  out += value < 0;
  const auto [significand, exponent] = fmt::detail::dragonbox::to_decimal(size);
  if (exponent >= 0) return fmt::format_to(out, FMT_COMPILE("{}"), static_cast<Index>(size));

  // The digits, with zeros before them and room to read on after them.
  constexpr std::uint32_t block = 100'000'000;
  const std::uint64_t upper = significand / block;
  std::uint64_t words[6] = {zero_digits, zero_digits, eight_digits(significand % block)};
  if constexpr (std::is_same_v<T, float>) {
    words[1] += upper << 56;
  } else {
    words[0] += upper / block << 56;
    words[1] = eight_digits(upper % block);
  }
  const int decimals = -exponent;
  const int whole = std::max(fmt::detail::count_digits(significand) - decimals, 1);
  const char* const point = reinterpret_cast<const char*>(words + 3) - decimals;
  std::memcpy(out, point - whole, 8);
  out[whole] = '.';
  std::memcpy(out + whole + 1, point, 8 + 2 * sizeof(T));
  return out + whole + 1 + decimals;
}

}  // namespace eigenwatch::cli
