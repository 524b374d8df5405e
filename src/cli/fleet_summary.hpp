// How a run ends: the fleet's alarms, worst stream first.
#pragma once

#include "cli/slicing.hpp"
#include "eigenwatch/alarms.hpp"

namespace eigenwatch::cli {

struct StreamSummary {
  std::string name;
  AlarmSummary alarms;
  std::string top_channel;
  std::string sustained_since;  ///< A time, or else the input's number for the row.
  bool timed = false;
};

StreamSummary describe_alarms(const Subject& subject, const AlarmSummary& alarms);

class FleetSummary {
 public:
  void add(StreamSummary stream) { streams_.push_back(std::move(stream)); }
  bool empty() const { return streams_.empty(); }
  /// A terminal gets the worst streams, and a pipe or a file gets them all.
  void print_table(Console& console);
  /// A few lines on standard error.
  void conclude(Console& console);

 private:
  void put_worst_first();

  std::vector<StreamSummary> streams_;
};

}  // namespace eigenwatch::cli
