#include "io/arrays/npy.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "io/columns.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::io {

/// One dimension of the values to copy. The strides are in values.
struct Axis {
  Index length = 1;
  Index file_stride = 0;
  Index output_stride = 0;
};

namespace {

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float size = exponent == 31  ? NAN
                       : exponent == 0 ? std::ldexp(fraction, -24)
                                       : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
  }
};

/// Calls `body(Stored{}, Value{})` with the type in the file and the type that it is read as.
void with_npy_types(const NpyHeader& header, const auto& body) {
  const auto integer = [&]<class Signed>(Signed) {
    header.kind == 'i' ? body(Signed{}, double{}) : body(std::make_unsigned_t<Signed>{}, double{});
  };
  const bool floating = header.kind == 'f';
  switch (header.value_bytes) {
    case 1:
      return integer(std::int8_t{});
    case 2:
      return floating ? body(Half{}, float{}) : integer(std::int16_t{});
    case 4:
      return floating ? body(float{}, float{}) : integer(std::int32_t{});
    case 8:
      return floating ? body(double{}, double{}) : integer(std::int64_t{});
    default:
      return body(static_cast<long double>(0), double{});
  }
}

template <class Stored>
Stored load_value(const char* from, bool big_endian) {
  std::array<char, sizeof(Stored)> bytes;
  std::memcpy(bytes.data(), from, sizeof(Stored));
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<Stored>(bytes);
}

/// Streams, rows and channels.
std::array<Axis, 3> axes_of(const NpyHeader& header, bool transpose) {
  const Index dimensions = std::ssize(header.shape);
  std::array<Axis, 3> axes;
  Index stride = 1;
  for (Index step = 0; step < dimensions; ++step) {
    const Index dimension = header.fortran_order ? step : dimensions - 1 - step;
    axes[dimension + (dimensions == 3 ? 0 : 1)] = {header.shape[dimension], stride};
    stride *= header.shape[dimension];
  }
  if (transpose) std::swap(axes[1], axes[2]);
  return axes;
}

}  // namespace

class NpyArray::Source : public RowSource {
 public:
  Source(NpyArray array, Index stream, const ReadOptions& options)
      : array_(std::move(array)),
        axes_(axes_of(array_.header_, options.transpose)),
        first_value_(stream * axes_[0].file_stride),
        marks_(options) {}

  Index rows() const override { return axes_[1].length; }
  Index channels() const override { return axes_[2].length; }
  Precision precision() const override {
    const bool narrow = array_.header_.kind == 'f' && array_.header_.value_bytes <= 4;
    return narrow ? Precision::float32 : Precision::float64;
  }

  void read(RowRange range, void* destination) const override {
    const InputFile file(array_.file_);
    with_npy_types(array_.header_, [&]<class Stored, class Value>(Stored, Value) {
      auto* const values = static_cast<Value*>(destination);
      const Index count = range.count * channels();
      const Index first = first_value_ + range.first * axes_[1].file_stride;
      if (std::is_same_v<Stored, Value> && is_packed_natively()) {
        file.read(offset_of(first), count * Index{sizeof(Value)}, values);
      } else {
        gather<Stored>(file, first, range.count, values);
      }
    });
    marks_.apply(precision(), destination, range.count * channels());
  }

 private:
  static constexpr Index max_read_bytes = 256 << 10;
  /// Reading across a longer stretch of unwanted bytes costs more than another call.
  static constexpr Index max_skipped_bytes = 4 << 10;

  bool is_packed_natively() const {
    return !array_.header_.big_endian && axes_[1].file_stride == channels() &&
           (axes_[2].file_stride == 1 || channels() == 1);
  }

  Index offset_of(Index value) const {
    return array_.header_.data_offset + value * array_.header_.value_bytes;
  }

  /// How many steps along the axis one read should cover, if each step needs `span` values.
  Index steps_per_read(const Axis& axis, Index span) const {
    const Index bytes = array_.header_.value_bytes;
    if (array_.kept_ || axis.length == 1) return axis.length;
    if ((axis.file_stride - span) * bytes > max_skipped_bytes) return 1;
    return std::max<Index>(max_read_bytes / (axis.file_stride * bytes), 1);
  }

  /// Copies tile by tile; each tile is one read of the file.
  template <class Stored, class Value>
  void gather(const InputFile& file, Index first, Index row_count, Value* values) const {
    Axis outer{row_count, axes_[1].file_stride, channels()};
    Axis inner{channels(), axes_[2].file_stride, 1};
    if (outer.file_stride < inner.file_stride) std::swap(outer, inner);
    const Index inner_steps = steps_per_read(inner, 1);
    const Index outer_steps =
        inner_steps < inner.length ? 1 : steps_per_read(outer, inner.length * inner.file_stride);

    std::string buffer;
    for (Index o = 0; o < outer.length; o += outer_steps) {
      for (Index i = 0; i < inner.length; i += inner_steps) {
        const Index height = std::min(outer_steps, outer.length - o);
        const Index width = std::min(inner_steps, inner.length - i);
        const Index offset = offset_of(first + o * outer.file_stride + i * inner.file_stride);
        const Index span = (height - 1) * outer.file_stride + (width - 1) * inner.file_stride + 1;
        if (!array_.kept_) {
          buffer.resize(span * sizeof(Stored));
          file.read(offset, std::ssize(buffer), buffer.data());
        }
        convert<Stored>(array_.kept_ ? array_.kept_->data() + offset : buffer.data(),
                        {height, outer.file_stride, outer.output_stride},
                        {width, inner.file_stride, inner.output_stride},
                        values + o * outer.output_stride + i * inner.output_stride);
      }
    }
  }

  template <class Stored, class Value>
  void convert(const char* tile, Axis outer, Axis inner, Value* values) const {
    const bool big_endian = array_.header_.big_endian;
    for (Index o = 0; o < outer.length; ++o) {
      for (Index i = 0; i < inner.length; ++i) {
        const Index stored = o * outer.file_stride + i * inner.file_stride;
        values[o * outer.output_stride + i * inner.output_stride] =
            static_cast<Value>(load_value<Stored>(tile + stored * sizeof(Stored), big_endian));
      }
    }
  }

  NpyArray array_;
  std::array<Axis, 3> axes_;
  Index first_value_;
  GapMarks marks_;
};

NpyArray::NpyArray(const std::filesystem::path& path, Index memory) {
  const InputFile file(path);
  file_ = file.ref();
  header_ = read_npy_header(file);
  if (streams() > 1 && header_.fortran_order && file.size() <= memory) {
    kept_ = std::make_shared<std::string>(file.read_up_to(0, file.size()));
  }
}

Recording NpyArray::read(Index stream, const ReadOptions& options) const {
  const auto source = std::make_shared<const Source>(*this, stream, options);
  if (source->channels() > max_columns) {
    refuse_channels(file_.path, source->channels(), options);
  }
  return choose_from_array(file_.path, Stream(source), {}, options);
}

}  // namespace eigenwatch::io
