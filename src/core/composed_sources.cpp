#include "core/composed_sources.hpp"

#include <algorithm>
#include <cmath>

#include "core/precision.hpp"

namespace eigenwatch {
namespace {

class JoinedSource final : public RowSource {
 public:
  explicit JoinedSource(std::vector<Stream> parts) : parts_(std::move(parts)) {
    for (const Stream& part : parts_) {
      starts_.push_back(starts_.back() + part.rows());
      if (part.precision() == Precision::float64) precision_ = Precision::float64;
    }
  }

  Index rows() const override { return starts_.back(); }
  Index channels() const override { return parts_.front().channels(); }
  Precision precision() const override { return precision_; }

  void read(RowRange range, void* destination) const override {
    auto* next = static_cast<std::byte*>(destination);
    Index part = std::ranges::upper_bound(starts_, range.first) - starts_.begin() - 1;
    for (Index row = range.first; row < range.end(); ++part) {
      const Index count = std::min(range.end(), starts_[part + 1]) - row;
      read_part(parts_[part], {row - starts_[part], count}, next);
      next += count * channels() * bytes_per_value(precision_);
      row += count;
    }
  }

 private:
  void read_part(const Stream& part, RowRange range, void* destination) const {
    if (part.precision() == precision_) return part.read(range, destination);
    Array<float> narrow(range.count * channels());
    part.read(range, narrow.data());
    std::copy(narrow.begin(), narrow.end(), static_cast<double*>(destination));
  }

  std::vector<Stream> parts_;
  std::vector<Index> starts_{0};
  Precision precision_ = Precision::float32;
};

class SelectedSource final : public RowSource {
 public:
  SelectedSource(Stream whole, std::vector<Index> channels)
      : whole_(std::move(whole)), channels_(std::move(channels)) {}

  Index rows() const override { return whole_.rows(); }
  Index channels() const override { return std::ssize(channels_); }
  Precision precision() const override { return whole_.precision(); }

  void read(RowRange range, void* destination) const override {
    with_type(precision(), [&]<class T>(T) { read_as(range, static_cast<T*>(destination)); });
  }

 private:
  template <class T>
  void read_as(RowRange range, T* next) const {
    if (const View* view = whole_.view()) return pick(view->slice(range), next);
    // In pieces, because the whole may be far wider than the selection.
    constexpr Index piece_values = Index{1} << 20;
    const Index piece_rows = std::min(range.count, piece_values / whole_.channels() + 1);
    Array<T> piece(piece_rows * whole_.channels());
    for (Index row = range.first; row < range.end(); row += piece_rows) {
      const Index count = std::min(piece_rows, range.end() - row);
      whole_.read({row, count}, piece.data());
      pick(row_major(piece.data(), count, whole_.channels()), next);
      next += count * channels();
    }
  }

  template <class T>
  void pick(const View& view, T* next) const {
    for (Index r = 0; r < view.rows; ++r) {
      const T* row = static_cast<const T*>(view.data) + r * view.row_stride;
      for (const Index channel : channels_)
        *next++ = channel == gap_channel ? NAN : row[channel * view.channel_stride];
    }
  }

  Stream whole_;
  std::vector<Index> channels_;
};

}  // namespace

std::shared_ptr<const RowSource> joined_source(std::vector<Stream> parts) {
  return std::make_shared<JoinedSource>(std::move(parts));
}

std::shared_ptr<const RowSource> selected_source(Stream whole, std::vector<Index> channels) {
  return std::make_shared<SelectedSource>(std::move(whole), std::move(channels));
}

}  // namespace eigenwatch
