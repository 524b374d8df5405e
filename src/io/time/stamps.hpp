// Dates and times as people and loggers write them.
#pragma once

#include <string_view>

#include "io/time/clock.hpp"

namespace eigenwatch::io {

/// A date, a time of day or both. No number with thousands separators or a unit is one.
bool is_stamp(std::string_view text);

/// A time of day alone, such as "18:00" or "18.00.00".
bool is_time_of_day(std::string_view text);

/// Whether the name alone shows that a column holds the time.
bool is_time_name(std::string_view name);

/// A date, with or without a time of day, which surely_earlier can order.
bool is_ordered_date(std::string_view text);

/// For two numbers or two dates. It is true only under every order of day, month and year that the
/// dates allow.
bool earlier_in_every_order(const Moment& a, const Moment& b);
/// Likewise, for times as they are written.
bool surely_earlier(std::string_view a, std::string_view b);

}  // namespace eigenwatch::io
