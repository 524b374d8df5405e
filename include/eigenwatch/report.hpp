// One HTML page for a fleet, which needs no other file and no network. The page is
// report_opening(), then a section for each stream in any order, then report_closing().
#pragma once

#include <memory>
#include <span>
#include <string>

#include "eigenwatch/alarms.hpp"
#include "eigenwatch/engine.hpp"
#include "eigenwatch/timeline.hpp"

namespace eigenwatch {

/// Takes a stream slice by slice, and keeps a thinned record in which no peak is lost. How the
/// stream is sliced changes nothing. The engine and the model must outlive it.
class StreamReport {
 public:
  /// For a stream of so many rows, on a page of so many streams: the more share it, the less
  /// detail each keeps.
  StreamReport(const Engine& engine, const Model& model, Index rows, Index streams);
  ~StreamReport();
  StreamReport(StreamReport&&) noexcept;
  StreamReport& operator=(StreamReport&&) noexcept;

  /// As EventFinder::add.
  void add(const Stream& rows, const Scores& scores);
  AlarmSummary summary() const;
  /// The stream's part of the page, once all its rows were added.
  std::string section(const std::string& name, const Timeline& timeline = {},
                      std::span<const std::string> notes = {});

 private:
  class Record;
  std::unique_ptr<Record> record_;
};

std::string report_opening();
/// `failures` say which streams are missing from the page, and why.
std::string report_closing(std::span<const std::string> failures = {});

}  // namespace eigenwatch
