#include "engine/meter.hpp"

#include <algorithm>

#include "core/cancellation.hpp"

namespace eigenwatch {
namespace {

class TimedSource final : public RowSource {
 public:
  TimedSource(Stream stream, Stopwatch& watch) : stream_(std::move(stream)), watch_(watch) {}

  Index rows() const override { return stream_.rows(); }
  Index channels() const override { return stream_.channels(); }
  Precision precision() const override { return stream_.precision(); }

  void read(RowRange range, void* destination) const override {
    throw_if_cancelled();
    // A source outlives the call, and must not be left with half an index or half a cache.
    const CancellationScope uninterrupted(nullptr);
    const Stopwatch::Running reading(watch_);
    stream_.read(range, destination);
  }

 private:
  Stream stream_;
  Stopwatch& watch_;
};

}  // namespace

Seconds Usage::seconds() const {
  Seconds sum;
  for (const DeviceUsage& device : devices) {
    sum.read += device.seconds.read;
    sum.copy += device.seconds.copy;
    sum.compute += device.seconds.compute;
  }
  return sum;
}

double Stopwatch::advance(int joining) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  counted_ += (now - counted_until_) * std::min(running_, most_at_once_);
  counted_until_ = now;
  running_ += joining;
  return counted_.count();
}

void Meter::count_finished(Index streams, Index rows) {
  const std::lock_guard lock(mutex_);
  totals_.streams += streams;
  totals_.rows += rows;
}

DeviceUsage Meter::usage() {
  const std::lock_guard lock(mutex_);
  DeviceUsage usage = totals_;
  const double busy = busy_.seconds();
  const double on_lanes = std::max(lanes_.seconds(), usage.seconds.read + usage.seconds.copy);
  if (on_lanes == 0) return usage;
  usage.seconds.read *= busy / on_lanes;
  usage.seconds.copy *= busy / on_lanes;
  usage.seconds.compute = std::max(0.0, busy - usage.seconds.total());
  return usage;
}

Meter::Spell::Spell(Meter& meter, int readers)
    : meter_(meter),
      busy_(meter.busy_),
      on_lane_(meter.lanes_),
      readers_(readers),
      reading_(readers) {}

Meter::Spell::~Spell() {
  const double read = reading_.seconds() / readers_;
  const std::lock_guard lock(meter_.mutex_);
  DeviceUsage& totals = meter_.totals_;
  totals.seconds.read += read;
  // A GPU's sources are read in the course of an upload.
  totals.seconds.copy += std::max(0.0, copies_.seconds - read);
  totals.bytes_to_device += copies_.bytes_to_device;
  totals.bytes_to_host += copies_.bytes_to_host;
}

Stream Meter::Spell::timed(const Stream& stream) {
  return stream.view() != nullptr ? Stream(*stream.view())
                                  : Stream(std::make_shared<TimedSource>(stream, reading_));
}

}  // namespace eigenwatch
