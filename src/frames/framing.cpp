#include "eigenwatch/framing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/precision.hpp"
#include "eigenwatch/result.hpp"
#include "frames/window_features.hpp"

namespace eigenwatch {
namespace {

bool frames(const Framing& framing) { return framing.window || framing.cycle; }

ChannelNames names_of_values(const ChannelNames& channels, const Framing& framing) {
  const Index each = values_per_channel(framing);
  ChannelNames values{{}, channels.from_header, channels.before_selection * each};
  for (const std::string& name : channels.names) {
    for (Index i = 0; i < each; ++i) {
      const Index band = i + 1 - Index{framing.rms};
      values.names.push_back(framing.cycle ? fmt::format("{}.{}", name, i)
                             : band == 0   ? name + ".rms"
                                           : fmt::format("{}.band_{}", name, band));
    }
  }
  return values;
}

class FramedSource final : public RowSource {
 public:
  FramedSource(Stream samples, const Framing& framing)
      : samples_(std::move(samples)),
        framing_(framing),
        length_(samples_per_row(framing)),
        each_(values_per_channel(framing)) {}

  Index rows() const override { return samples_.rows() / length_; }
  Index channels() const override { return samples_.channels() * each_; }
  Precision precision() const override {
    return framing_.cycle ? samples_.precision() : Precision::float64;
  }

  void read(RowRange range, void* destination) const override {
    constexpr Index piece_values = Index{1} << 17;
    const Index piece_rows = piece_values / (length_ * samples_.channels()) + 1;
    const Index row_bytes = channels() * bytes_per_value(precision());
    parallel_for((range.count + piece_rows - 1) / piece_rows, [&](Index piece) {
      const Index done = piece * piece_rows;
      with_type(samples_.precision(), [&]<class T>(T) {
        read_piece<T>({range.first + done, std::min(piece_rows, range.count - done)},
                      static_cast<std::byte*>(destination) + done * row_bytes);
      });
    });
  }

 private:
  template <class T>
  void read_piece(RowRange range, void* destination) const {
    const Index width = samples_.channels();
    const Stream part = samples_.slice({range.first * length_, range.count * length_});
    Array<T> samples(part.rows() * width);
    part.read({0, part.rows()}, samples.data());
    for (const Index sample : part.breaks()) {
      if (sample % length_ == 0) continue;
      std::fill_n(samples.data() + sample / length_ * length_ * width, length_ * width, T{NAN});
    }

    // One channel of one row at a time, in the order in which they are written.
    const auto gather = [&](Index frame, auto* to) {
      const T* const from = samples.data() + frame / width * length_ * width + frame % width;
      for (Index i = 0; i < length_; ++i) to[i] = from[i * width];
    };
    if (framing_.cycle) {
      for (Index frame = 0; frame < range.count * width; ++frame) {
        gather(frame, static_cast<T*>(destination) + frame * each_);
      }
      return;
    }
    WindowFeatures features(framing_);
    std::vector<double> window(length_);
    for (Index frame = 0; frame < range.count * width; ++frame) {
      gather(frame, window.data());
      features.compute(window, std::span(static_cast<double*>(destination) + frame * each_, each_));
    }
  }

  Stream samples_;
  Framing framing_;
  Index length_;
  Index each_;
};

void require_framable(const Stream& samples, const Framing& framing) {
  const char* const frame = framing.window ? "window" : "cycle";
  if (samples.memory() == Memory::device) {
    throw Error(Status::bad_input, fmt::format("{}s are cut only in host memory", frame));
  }
  if (samples.channels() == 0) throw Error(Status::bad_input, "there are no channels");
  if (samples.rows() < samples_per_row(framing)) {
    throw Error(Status::too_few_rows, fmt::format("there are {} samples, and one {} needs {}",
                                                  samples.rows(), frame, samples_per_row(framing)));
  }
  for (const Index sample : samples.breaks()) {
    if (!framing.cycle || sample % *framing.cycle == 0) continue;
    throw Error(
        Status::bad_input,
        fmt::format(
            "time jumps within a cycle, before sample {}, so later cycles would be out of phase; "
            "take the samples on each side apart, each from the start of a cycle",
            sample));
  }
  const Index each = values_per_channel(framing);
  if (samples.channels() * each > max_channels) {
    throw Error(Status::bad_input,
                fmt::format("{} values for each of {} channels make a row of {}, and the limit is "
                            "{}; choose fewer channels",
                            each, samples.channels(), samples.channels() * each, max_channels));
  }
}

}  // namespace

void validate(const Framing& framing) {
  const auto require = [](bool condition, const std::string& message) {
    if (!condition) throw std::invalid_argument(message);
  };
  require(!framing.window || !framing.cycle, "give either a window or a cycle");
  if (framing.cycle) {
    require(*framing.cycle >= 1 && *framing.cycle <= max_channels,
            fmt::format("a cycle must have from 1 to {} samples", max_channels));
  }
  if (!framing.window) {
    return require(framing.rms && framing.bands == Framing{}.bands,
                   "features and bands apply only with a window");
  }
  require(*framing.window >= 4 && *framing.window <= max_window,
          fmt::format("a window must have from 4 to {} samples", max_window));
  require(framing.bands >= 0 && framing.bands <= *framing.window / 2,
          fmt::format("a window of {} samples has room for at most {} bands", *framing.window,
                      *framing.window / 2));
  require(framing.rms || framing.bands > 0, "a window needs at least one feature");
}

Index samples_per_row(const Framing& framing) {
  return framing.window.value_or(framing.cycle.value_or(1));
}

Index values_per_channel(const Framing& framing) {
  return framing.window ? Index{framing.rms} + framing.bands : framing.cycle.value_or(1);
}

Stream framed(const Stream& samples, const Framing& framing) {
  validate(framing);
  if (!frames(framing)) return samples;
  require_framable(samples, framing);
  const Stream rows(std::make_shared<FramedSource>(samples, framing));

  const Index length = samples_per_row(framing);
  std::vector<Index> breaks;
  for (const Index sample : samples.breaks()) {
    const Index row = (sample + length - 1) / length;
    if (row < rows.rows() && (breaks.empty() || breaks.back() < row)) breaks.push_back(row);
  }
  return rows.named(samples.name())
      .with_channels(names_of_values(samples.channel_names(), framing))
      .with_breaks(std::move(breaks));
}

ChannelNames unframed(const ChannelNames& channels, const Framing& framing) {
  if (!frames(framing)) return channels;
  const Index each = values_per_channel(framing);
  ChannelNames samples{{}, channels.from_header, channels.before_selection / each};
  for (const std::string& name : channels.names) {
    std::string sensor = name.substr(0, name.rfind('.'));
    if (samples.names.empty() || samples.names.back() != sensor)
      samples.names.push_back(std::move(sensor));
  }
  return samples;
}

}  // namespace eigenwatch
