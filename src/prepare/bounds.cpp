#include "prepare/bounds.hpp"

#include <algorithm>

#include "prepare/host_rows.hpp"

namespace eigenwatch {
namespace {

/// From the distances of one side's outer readings: the first place beyond `least` after which the
/// next is three times as far.
double end_of_tail(std::vector<double> distances, double least) {
  constexpr double gap = 3;
  std::ranges::sort(distances);
  double last = 0;
  for (const double distance : distances) {
    if (distance > least && distance > gap * last) break;
    last = distance;
  }
  return std::max(least, gap * last);
}

}  // namespace

Bounds bounds_of(std::vector<double> readings, Tail tail) {
  constexpr Index least_readings = 30;
  constexpr Index readings_per_outer_one = 25;  // Leaves more out at each end than may be wild.
  constexpr double widths = 2.5;
  if (std::ssize(readings) < least_readings) return {};
  const Index outer = std::ssize(readings) / readings_per_outer_one;
  const auto low = readings.begin() + outer, high = readings.end() - 1 - outer;
  std::nth_element(readings.begin(), low, readings.end());
  std::nth_element(low + 1, high, readings.end());
  if (*high == *low) return {};
  const double middle = (*low + *high) / 2, least = (widths + 0.5) * (*high - *low);
  if (tail == Tail::cut) return {middle - least, middle + least};
  std::vector<double> below(readings.begin(), low + 1), above(high, readings.end());
  for (double& value : below) value = middle - value;
  for (double& value : above) value -= middle;
  return {middle - end_of_tail(std::move(below), least),
          middle + end_of_tail(std::move(above), least)};
}

void blank_wild_values(Dense& rows) {
  for (Index c = 0; c < rows.columns; ++c) {
    const std::vector<double> readings = readings_of(rows, c);
    const Bounds bounds = bounds_of(readings);
    const auto wild = std::ranges::count_if(readings, [&](double x) { return bounds.excludes(x); });
    if (wild == 0 || wild > std::ceil(most_wild_share * std::ssize(readings))) continue;
    for (Index r = 0; r < rows.rows; ++r) {
      if (bounds.excludes(rows(r, c))) rows(r, c) = NAN;
    }
  }
}

}  // namespace eigenwatch
