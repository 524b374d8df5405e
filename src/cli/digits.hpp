// Numbers as text, at the speed that files of scores need. The text is that of fmt's "{}": the
// shortest that reads back exactly.
#pragma once

#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "eigenwatch/array.hpp"

namespace eigenwatch::cli {

/// put_number may write to so many bytes, however short the number.
inline constexpr std::size_t room_for_number = 48;

inline constexpr std::uint64_t zero_digits = 0x30303030'30303030;

inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 17> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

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

  // The digits start at the first of 9 or 17 places, and trailing zeros fill the rest.
  constexpr int places = std::numeric_limits<T>::max_digits10;
  constexpr std::uint32_t block = 100'000'000;
  const int count = fmt::detail::count_digits(significand);
  const auto filled =
      static_cast<decltype(significand)>(significand * powers_of_ten[places - count]);
  const std::uint32_t leading = places > 9 ? filled / block : filled;
  const std::uint64_t first = leading / block;
  const std::uint64_t next = eight_digits(leading % block);
  const int whole = std::max(count + exponent, 1);
  const int zeros = whole - (count + exponent);

  // All of them go where they stand after the point. The first eight bytes are then replaced.
  std::memcpy(out + 2 + zeros, &next, 8);
  if constexpr (places > 9) {
    const std::uint64_t last = eight_digits(filled % block);
    std::memcpy(out + 10 + zeros, &last, 8);
  }
  const std::uint64_t head = (first | next << 8) << 8 * zeros | zero_digits;
  const std::uint64_t before_point = (std::uint64_t{1} << 8 * whole) - 1;
  const std::uint64_t start =
      (head & before_point) | std::uint64_t{'.'} << 8 * whole | (head & ~before_point) << 8;
  std::memcpy(out, &start, 8);
  return out + whole + 1 - exponent;
}

}  // namespace eigenwatch::cli
