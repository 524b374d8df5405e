#include "io/side_by_side.hpp"

#include <algorithm>

#include "core/precision.hpp"

namespace eigenwatch::io {
namespace {

class SideBySideSource final : public RowSource {
 public:
  explicit SideBySideSource(std::vector<Stream> streams) : streams_(std::move(streams)) {
    for (const Stream& stream : streams_) {
      channels_ += stream.channels();
      precision_ = std::max(precision_, stream.precision());
    }
  }

  Index rows() const override { return streams_.front().rows(); }
  Index channels() const override { return channels_; }
  Precision precision() const override { return precision_; }

  void read(RowRange range, void* destination) const override {
    Index first = 0;
    for (const Stream& stream : streams_) {
      const Index width = stream.channels();
      with_types(stream.precision(), precision_, [&]<class Own, class Joint>(Own, Joint) {
        Array<Own> own(range.count * width);
        stream.read(range, own.data());
        Joint* const joint = static_cast<Joint*>(destination) + first;
        for (Index r = 0; r < range.count; ++r) {
          for (Index c = 0; c < width; ++c) joint[r * channels_ + c] = own[r * width + c];
        }
      });
      first += width;
    }
  }

 private:
  std::vector<Stream> streams_;
  Index channels_ = 0;
  Precision precision_ = Precision::float32;
};

}  // namespace

Stream side_by_side(const std::vector<Stream>& streams) {
  return streams.size() == 1 ? streams[0] : Stream(std::make_shared<SideBySideSource>(streams));
}

}  // namespace eigenwatch::io
