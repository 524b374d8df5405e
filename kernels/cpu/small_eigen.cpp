// The symmetric eigenproblem in place, on rows padded to whole vectors.
#include <cmath>
#include <limits>
#include <numeric>

#include "cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/small_eigen.cpp"
#include <hwy/foreach_target.h>

#include "cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

class SmallEigen {
 public:
  SmallEigen(const double* matrix, Index size) : n_(size), pitch_(round_up(size, chunk)) {
    thread_local Scratch memory;
    const Index count = (2 * n_ + 4) * pitch_;
    a_ = memory.take<double>(count);
    std::fill_n(a_, count, 0.0);
    vectors_ = a_ + n_ * pitch_;
    diagonal_ = vectors_ + n_ * pitch_;
    beside_ = diagonal_ + pitch_;
    half_norms_ = beside_ + pitch_;
    work_ = half_norms_ + pitch_;
    // Scaling by a power of two is exact, and keeps every square in range.
    double largest = 0;
    for (Index i = 0; i < n_ * n_; ++i) largest = std::max(largest, std::abs(matrix[i]));
    unit_ = largest >= std::numeric_limits<double>::min() ? std::ldexp(1, std::ilogb(largest)) : 1;
    const double inverse = 1 / unit_;
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) a_[i * pitch_ + j] = matrix[i * n_ + j] * inverse;
    }
  }

  Spectrum solve() {
    tridiagonalise();
    accumulate_reflections();
    if (!diagonalise()) return {};
    std::vector<Index> order(n_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](Index i, Index j) { return diagonal_[i] > diagonal_[j]; });
    Spectrum spectrum{std::vector<double>(n_), std::vector<double>(n_ * n_)};
    for (Index k = 0; k < n_; ++k) {
      spectrum.values[k] = diagonal_[order[k]] * unit_;
      std::copy_n(vectors_ + order[k] * pitch_, n_, spectrum.vectors.begin() + k * n_);
    }
    return spectrum;
  }

 private:
  static constexpr Index step = lanes<double>;
  static constexpr Index chunk = 2 * step;
  /// Negligible beside entries of order 1.
  static constexpr double tiny = std::numeric_limits<double>::epsilon() / 2;
  static constexpr Tag<double> tag{};

  /// work = factor * u' M over the leading `size` rows and columns, and zero beyond.
  void combine_rows(const double* u, const double* matrix, Index size, double factor) {
    for (Index c = 0; c < size; c += chunk) {
      auto a = hn::Zero(tag), b = a, e = a, f = a;
      Index j = 0;
      for (const double* row = matrix + c; j + 1 < size; j += 2, row += 2 * pitch_) {
        a = hn::MulAdd(hn::Set(tag, u[j]), hn::Load(tag, row), a);
        b = hn::MulAdd(hn::Set(tag, u[j]), hn::Load(tag, row + step), b);
        e = hn::MulAdd(hn::Set(tag, u[j + 1]), hn::Load(tag, row + pitch_), e);
        f = hn::MulAdd(hn::Set(tag, u[j + 1]), hn::Load(tag, row + pitch_ + step), f);
      }
      if (j < size) {
        a = hn::MulAdd(hn::Set(tag, u[j]), hn::Load(tag, matrix + j * pitch_ + c), a);
        b = hn::MulAdd(hn::Set(tag, u[j]), hn::Load(tag, matrix + j * pitch_ + c + step), b);
      }
      const auto scale = hn::Set(tag, factor);
      hn::Store(hn::IfThenElseZero(hn::FirstN(tag, size - c), (a + e) * scale), tag, work_ + c);
      hn::Store(
          hn::IfThenElseZero(hn::FirstN(tag, std::max<Index>(size - c - step, 0)), (b + f) * scale),
          tag, work_ + c + step);
    }
  }

  static double dot(const double* x, const double* y, Index size) {
    auto sum = hn::Zero(tag);
    for (Index c = 0; c < size; c += step)
      sum = hn::MulAdd(hn::Load(tag, x + c), hn::Load(tag, y + c), sum);
    return hn::GetLane(hn::SumOfLanes(tag, sum));
  }

  /// Reflection i is I - u u' / half_norms[i], with u left in row i; beside[i] joins i and i + 1.
  void tridiagonalise() {
    for (Index i = n_ - 1; i > 0; --i) {
      double* u = a_ + i * pitch_;
      diagonal_[i] = u[i];
      std::fill(u + i, u + pitch_, 0.0);
      const double last = u[i - 1];
      const double square = dot(u, u, i);
      beside_[i - 1] = last;
      if (i == 1 || square < tiny * tiny) continue;
      beside_[i - 1] = -std::copysign(std::sqrt(square), last);
      half_norms_[i] = square - last * beside_[i - 1];
      u[i - 1] = last - beside_[i - 1];
      const double inverse = 1 / half_norms_[i];
      combine_rows(u, a_, i, inverse);
      const auto along_u = hn::Set(tag, dot(u, work_, i) * inverse / 2);
      for (Index c = 0; c < i; c += step) {
        const auto uc = hn::Load(tag, u + c);
        hn::Store(hn::NegMulAdd(along_u, uc, hn::Load(tag, work_ + c)), tag, work_ + c);
      }
      subtract_outer<true>(u, a_, i);
    }
    diagonal_[0] = a_[0];
  }

  /// M -= u work', and also work u' where symmetric.
  template <bool Symmetric>
  void subtract_outer(const double* u, double* matrix, Index size) const {
    const double* work = work_;
    const Index pitch = pitch_;
    for (Index c = 0; c < size; c += step) {
      const auto uc = hn::Load(tag, u + c);
      const auto wc = hn::Load(tag, work + c);
      for (Index j = 0; j < size; ++j) {
        auto entry = hn::NegMulAdd(hn::Set(tag, u[j]), wc, hn::Load(tag, matrix + j * pitch + c));
        if constexpr (Symmetric) entry = hn::NegMulAdd(hn::Set(tag, work[j]), uc, entry);
        hn::Store(entry, tag, matrix + j * pitch + c);
      }
    }
  }

  /// Leaves the basis in which the matrix is tridiagonal in the rows of `vectors`.
  void accumulate_reflections() {
    for (Index i = 0; i < n_; ++i) vectors_[i * pitch_ + i] = 1;
    for (Index i = 2; i < n_; ++i) {
      if (half_norms_[i] == 0) continue;
      combine_rows(a_ + i * pitch_, vectors_, i, 1 / half_norms_[i]);
      subtract_outer<false>(a_ + i * pitch_, vectors_, i);
    }
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < i; ++j) std::swap(vectors_[i * pitch_ + j], vectors_[j * pitch_ + i]);
    }
  }

  bool diagonalise() {
    Index sweeps_left = 30 * n_;
    for (Index first = 0; first < n_;) {
      Index last = first;
      while (last + 1 < n_ && std::abs(beside_[last]) > tiny * (1 + std::abs(diagonal_[last]) +
                                                                std::abs(diagonal_[last + 1]))) {
        ++last;
      }
      if (last == first) {
        ++first;
      } else if (sweeps_left-- > 0) {
        sweep(first, last);
      } else {
        return false;
      }
    }
    return true;
  }

  /// One implicit QL step with Wilkinson's shift: rotations chase a bulge from `last` to `first`.
  void sweep(Index first, Index last) {
    double* d = diagonal_;
    double* e = beside_;
    const double gap = (d[first + 1] - d[first]) / (2 * e[first]);
    double g = d[last] - d[first] + e[first] / (gap + std::copysign(std::sqrt(gap * gap + 1), gap));
    double sine = 1, cosine = 1, moved = 0;
    for (Index i = last - 1; i >= first; --i) {
      const double f = sine * e[i];
      const double b = cosine * e[i];
      const double square = f * f + g * g;
      if (square < std::numeric_limits<double>::min()) {  // The matrix has split here.
        d[i + 1] -= moved;
        e[i + 1] = e[last] = 0;
        return;
      }
      // The root and the division run side by side; this chain sets the solver's speed.
      const double length = std::sqrt(square);
      const double inverse = 1 / square;
      e[i + 1] = length;
      sine = f * inverse * length;
      cosine = g * inverse * length;
      const double below = d[i + 1] - moved;
      const double r = (d[i] - below) * sine + 2 * b * cosine;
      moved = sine * r;
      d[i + 1] = below + moved;
      g = cosine * r - b;
      rotate_rows(vectors_ + i * pitch_, pitch_, sine, cosine);
    }
    d[first] -= moved;
    e[first] = g;
    e[last] = 0;
  }

  static void rotate_rows(double* upper, Index pitch, double sine, double cosine) {
    const auto s = hn::Set(tag, sine);
    const auto c = hn::Set(tag, cosine);
    double* lower = upper + pitch;
#pragma GCC unroll 2
    for (Index k = 0; k < pitch; k += step) {
      const auto x = hn::Load(tag, upper + k);
      const auto y = hn::Load(tag, lower + k);
      hn::Store(hn::MulAdd(s, x, c * y), tag, lower + k);
      hn::Store(hn::NegMulAdd(s, y, c * x), tag, upper + k);
    }
  }

  Index n_;
  Index pitch_;
  double unit_;
  double* a_;
  double* vectors_;
  double* diagonal_;
  double* beside_;
  double* half_norms_;
  double* work_;
};

Spectrum small_eigen_kernel(const double* matrix, Index size) {
  return SmallEigen(matrix, size).solve();
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eigenwatch::cpu {

HWY_EXPORT(small_eigen_kernel);

Spectrum small_eigen(const double* matrix, Index size) {
  return HWY_DYNAMIC_DISPATCH(small_eigen_kernel)(matrix, size);
}

}  // namespace eigenwatch::cpu
#endif
