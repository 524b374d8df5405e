// Owning arrays for results that grow with the number of rows. Copies share their storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

namespace eigenwatch {

/// A count of rows or channels, or a position among them.
using Index = std::int64_t;

enum class Precision { float32, float64 };

template <class T>
concept Real = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <Real T>
inline constexpr Precision precision_of =
    std::is_same_v<T, float> ? Precision::float32 : Precision::float64;

constexpr Index bytes_per_value(Precision precision) {
  return precision == Precision::float32 ? 4 : 8;
}

/// Uninitialised host memory, aligned for any vector unit.
std::shared_ptr<void> allocate(Index bytes);

template <class T>
class Array {
 public:
  using value_type = T;
  using const_iterator = const T*;

  Array() = default;
  /// The elements start uninitialised.
  explicit Array(Index size) : storage_(allocate(size * Index{sizeof(T)})), size_(size) {}

  Index size() const { return size_; }
  T* data() { return static_cast<T*>(storage_.get()); }
  const T* data() const { return static_cast<const T*>(storage_.get()); }
  const T& operator[](Index i) const { return data()[i]; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }

 private:
  std::shared_ptr<void> storage_;
  Index size_ = 0;
};

/// Floats or doubles, whichever the input held.
class Values {
 public:
  Values() = default;
  /// The values start uninitialised.
  Values(Precision precision, Index size)
      : storage_(allocate(size * bytes_per_value(precision))), size_(size), precision_(precision) {}

  Index size() const { return size_; }
  Precision precision() const { return precision_; }
  void* data() { return storage_.get(); }
  const void* data() const { return storage_.get(); }
  double operator[](Index i) const {
    return precision_ == Precision::float32 ? static_cast<const float*>(data())[i]
                                            : static_cast<const double*>(data())[i];
  }
  /// Bit for bit.
  bool operator==(const Values& other) const {
    return size_ == other.size_ &&
           (size_ == 0 ||
            (precision_ == other.precision_ &&
             std::memcmp(data(), other.data(), size_ * bytes_per_value(precision_)) == 0));
  }

 private:
  std::shared_ptr<void> storage_;
  Index size_ = 0;
  Precision precision_ = Precision::float64;
};

/// A row-major table of values.
struct Matrix {
  Values values;
  Index rows = 0;
  Index columns = 0;

  static Matrix uninitialised(Precision precision, Index rows, Index columns) {
    return {Values(precision, rows * columns), rows, columns};
  }
  double operator()(Index row, Index column) const { return values[row * columns + column]; }
  bool operator==(const Matrix&) const = default;
};

}  // namespace eigenwatch
