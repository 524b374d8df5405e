#include "io/stamps.hpp"

#include <array>
#include <vector>

#include "io/strings.hpp"

namespace eigenwatch::io {
namespace {

/// The text with each digit as '0', and the name of a month as 'M'.
std::string shape_of(std::string_view text) {
  std::string shape;
  while (!text.empty()) {
    const auto letters = std::find_if_not(text.begin(), text.end(), is_letter) - text.begin();
    if (letters >= 3) {
      const bool month = is_one_of(text.substr(0, 3), {"jan", "feb", "mar", "apr", "may", "jun",
                                                       "jul", "aug", "sep", "oct", "nov", "dec"});
      shape += month ? 'M' : 'w';
      text.remove_prefix(letters);
    } else {
      shape += is_digit(text[0]) ? '0' : text[0];
      text.remove_prefix(1);
    }
  }
  return shape;
}

bool starts_with_any(std::string_view shape, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return shape.starts_with(start); });
}

/// Whether the shape opens with a date in digits, such as 0000-00-00 or 0/0/00.
bool opens_with_date(std::string shape) {
  const std::size_t first_mark = shape.find_first_not_of('0');
  if (first_mark == shape.npos || !is_one_of(shape.substr(first_mark, 1), {"-", "/", "."})) {
    return false;
  }
  const bool year_and_month = shape == "0000-00" || shape == "0000/00";
  const char mark = shape[first_mark];
  std::replace(shape.begin(), shape.end(), mark, '/');
  return year_and_month || starts_with_any(shape, {"0000/00/0", "0000/0/0", "00/00/00", "00/0/00",
                                                   "0/00/00", "0/0/00"});
}

/// Each run of digits, up to the seconds. Empty where a word, such as PM, could change the order.
std::vector<int> fields_of(std::string_view text) {
  const std::string shape = shape_of(text);
  if (!opens_with_date(shape) || shape.find_first_not_of("0-/.,: TZ+") != shape.npos) return {};
  std::vector<int> fields;
  for (std::size_t at = 0; at != shape.npos && fields.size() < 6; at = shape.find('0', at)) {
    const std::size_t end = std::min(shape.find_first_not_of('0', at), shape.size());
    fields.push_back(parse_whole<int>(text.substr(at, end - at)).value_or(0));
    at = end;
  }
  return fields;
}

/// "+02:00" of "2024-03-01 12:00+02:00".
std::string_view offset_of(std::string_view text) {
  const std::size_t sign = text.find_first_of("+-", text.find(':'));
  return sign == text.npos ? "" : text.substr(sign);
}

}  // namespace

bool is_time_of_day(std::string_view text) {
  const std::string shape = shape_of(text);
  return starts_with_any(shape, {"0:00", "00:00"}) || shape == "00.00.00";
}

bool is_stamp(std::string_view text) {
  const std::string shape = shape_of(text);
  const auto has = [&](std::string_view part) { return shape.find(part) != shape.npos; };
  const bool names_month = starts_with_any(shape, {"0 M", "00 M", "0-M", "00-M", "00M", "0000-M",
                                                   "0. M", "00. M", "M 0", "M-0", "M. 0"});
  return opens_with_date(shape) || names_month || has("0:00") || shape.starts_with("00000000T00");
}

bool is_ordered_date(std::string_view text) { return fields_of(text).size() >= 3; }

bool surely_earlier(std::string_view a, std::string_view b) {
  const auto a_number = parse_whole<double>(a);
  const auto b_number = parse_whole<double>(b);
  if (a_number && b_number) return *a_number < *b_number;

  const std::array dates{fields_of(a), fields_of(b)};
  if (dates[0].size() < 3 || dates[1].size() < 3 || offset_of(a) != offset_of(b)) return false;
  bool any_order_fits = false;
  for (const auto [year, month, day] : {std::array{0, 1, 2}, {2, 1, 0}, {2, 0, 1}}) {
    std::array read = dates;
    bool fits = true;
    for (int i = 0; i < 2; ++i) {
      read[i][0] = dates[i][year];
      read[i][1] = dates[i][month];
      read[i][2] = dates[i][day];
      fits = fits && read[i][1] <= 12 && read[i][2] <= 31;
    }
    if (fits && read[0] >= read[1]) return false;
    any_order_fits = any_order_fits || fits;
  }
  return any_order_fits;
}

}  // namespace eigenwatch::io
