// Wide rows need no transposing: here a Tile's "channels" are rows or sources, and its vectors run
// along the stream's channels.
#include "cpu/factor.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/precision.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/factor.cpp"
#include <hwy/foreach_target.h>

#include "cpu/cross_products-inl.hpp"
#include "cpu/multiply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

/// target = row - shift, for the channels from `first` up to `end`.
template <class Input, class T>
HWY_INLINE void shift_row(const View& view, Index row, Index first, Index end,
                          const T* HWY_RESTRICT shift, T* HWY_RESTRICT target) {
  const Input* HWY_RESTRICT source = static_cast<const Input*>(view.data) + row * view.row_stride;
  const Index stride = view.channel_stride;
  if (stride == 1) {
    for (Index c = first; c < end; ++c) target[c] = source[c] - shift[c];
  } else {
    for (Index c = first; c < end; ++c) target[c] = source[c * stride] - shift[c];
  }
}

template <class Input>
bool has_gap(const View& view, Index row) {
  const Input* source = static_cast<const Input*>(view.data) + row * view.row_stride;
  const Index d = view.channels, stride = view.channel_stride;
  int gaps = 0;
  for (Index c = 0; c < d; ++c) gaps |= !is_finite(source[c * stride]);
  return gaps != 0;
}

/// Several rows at a time, so that the sums are loaded and stored less often.
template <Index Count, class Input>
HWY_INLINE void add_marginal_rows(const View& view, const Index* rows, Index stride,
                                  const double* HWY_RESTRICT shift, Marginals& sums) {
  const Input* source[Count];
  for (Index i = 0; i < Count; ++i)
    source[i] = static_cast<const Input*>(view.data) + rows[i] * view.row_stride;
  double* HWY_RESTRICT const sum = sums.mean.data();
  double* HWY_RESTRICT const squares = sums.scatter.data();
  double* HWY_RESTRICT const least = sums.least.data();
  for (Index c = 0, d = view.channels; c < d; ++c) {
    for (Index i = 0; i < Count; ++i) {
      const double x = source[i][c * stride], y = x - shift[c];
      sum[c] += y;
      squares[c] += y * y;
      least[c] = x < least[c] ? x : least[c];
    }
  }
}

/// Shifted by the first of the rows. A wild one costs no accuracy, since it is in the sums too.
template <class Input>
Marginals marginals_of_rows(const View& view, const std::vector<Index>& rows) {
  const Index d = view.channels, count = std::ssize(rows);
  Marginals result(d);
  if (count == 0) return result;
  std::vector<double> shift(d);
  shift_row<Input>(view, rows[0], 0, d, result.mean.data(), shift.data());
  Index r = 0;
  for (; view.channel_stride == 1 && r + 4 <= count; r += 4)
    add_marginal_rows<4, Input>(view, &rows[r], 1, shift.data(), result);
  for (; r < count; ++r)
    add_marginal_rows<1, Input>(view, &rows[r], view.channel_stride, shift.data(), result);
  result.count = count;
  for (Index c = 0; c < d; ++c) {
    const double mean = result.mean[c] / static_cast<double>(count);
    result.scatter[c] -= mean * result.mean[c];
    result.mean[c] = shift[c] + mean;
  }
  return result;
}

/// Clean rows pay nothing for gaps: only a non-finite result sends them through the screen.
template <class Input>
Marginals marginals_as(const View& view) {
  std::vector<Index> rows(view.rows);
  std::iota(rows.begin(), rows.end(), 0);
  Marginals result = marginals_of_rows<Input>(view, rows);
  if (std::ranges::all_of(result.mean, is_finite<double>)) return result;
  std::erase_if(rows, [&](Index row) { return has_gap<Input>(view, row); });
  return marginals_of_rows<Input>(view, rows);
}

template <class Input, class T>
class FactorPass {
 public:
  FactorPass(const View& view, const FactorJob& job, FactorSums& sums)
      : view_(view),
        job_(job),
        rule_(*job.rule),
        sums_(sums),
        d_(view.channels),
        size_(rule_.sources),
        padded_size_(round_up(size_, cross_width)),
        width_(round_up(d_, group_rows<T>)),
        work_(row_work_doubles(rule_.solver, size_)),
        shifted_sources_(tile_rows * padded_size_) {
    thread_local Scratch memory[6];
    centre_ = padded(memory[0], rule_.centre, 1, 1).values;
    weights_ = padded(memory[1], rule_.weights, size_, padded_size_);
    rows_ = Tile<T>::in(memory[2], tile_rows, width_);
    if (job.wants_sums) cross_ = padded(memory[3], {}, 0, size_);
    if (wants_residuals()) {
      signatures_ = padded(memory[4], rule_.signatures, size_, size_);
      product_ = Tile<T>::in(memory[5], tile_rows, width_);
    }
  }

  void run() {
    for (Index first = 0; first < view_.rows; first += tile_rows) {
      rows_.channels = std::min(tile_rows, view_.rows - first);
      shift_and_multiply(first);
      for (Index r = 0; r < rows_.channels; ++r) solve(r, first + r);
      if (job_.wants_sums) add_cross(first);
      if (wants_residuals()) report_residuals(first);
    }
  }

 private:
  static constexpr Index tile_rows = 48;
  /// A strip of a few rows stays in the first-level cache while the weights pass by.
  static constexpr Index strip_channels =
      4096 / sizeof(T) / group_rows<T> * group_rows<T> + group_rows<T>;
  /// Sums in T move to float64 after this many tiles.
  static constexpr Index tiles_per_sum = 8;

  bool wants_residuals() const { return job_.fits != nullptr || job_.residuals != nullptr; }

  Tile<T> padded(Scratch& memory, const std::vector<double>& matrix, Index rows,
                 Index padded_rows) const {
    const auto tile = Tile<T>::in(memory, padded_rows, width_);
    for (Index k = 0; k < padded_rows; ++k) {
      T* const end = k < rows ? std::copy_n(&matrix[k * d_], d_, tile.channel(k)) : tile.channel(k);
      std::fill(end, tile.channel(k) + width_, T{0});
    }
    return tile;
  }

  void shift_and_multiply(Index first) {
    std::ranges::fill(shifted_sources_, 0.0);
    const Index steps = divide_up(width_, strip_channels) * padded_size_ / cross_width;
    for (Index top = 0; top < rows_.channels; top += cross_height) {
      const Index end = std::min(top + cross_height, rows_.channels);
      Prefetcher prefetcher(view_, {first + end, cross_height}, steps);
      for (Index left = 0; left < width_; left += strip_channels) {
        const Index right = std::min(left + strip_channels, width_);
        for (Index r = top; r < end; ++r) {
          shift_row<Input>(view_, first + r, left, std::min(right, d_), centre_, rows_.channel(r));
          if (right > d_) std::fill(rows_.channel(r) + d_, rows_.channel(r) + width_, T{0});
        }
        const Tile<T> strip{rows_.values + left, end, rows_.pitch},
            weights{weights_.values + left, padded_size_, weights_.pitch};
        for (Index k = 0; k < size_; k += cross_width) {
          add_cross_products(strip, top, weights, k, right - left, shifted_sources_.data(),
                             padded_size_, prefetcher);
        }
      }
    }
  }

  /// Turns the row's products with the weights into t.
  void solve(Index r, Index row) {
    double* HWY_RESTRICT const t = &shifted_sources_[r * padded_size_];
    double* HWY_RESTRICT const s = work_.data();
    int unusable = 0;
    for (Index k = 0; k < size_; ++k) {
      s[k] = t[k] + rule_.bias[k];
      unusable |= !is_finite(s[k]);
    }
    usable_[r] = unusable == 0;
    if (!usable_[r]) return skip(r, row);

    const RowProblem problem{rule_.solver, static_cast<int>(size_), rule_.gram.data(),
                             rule_.inverse.data(), rule_.log_determinant};
    const double penalty = solve_row(problem, s);
    for (Index k = 0; k < size_; ++k) t[k] = s[k] - rule_.typical[k];
    if (job_.sources != nullptr) std::copy_n(s, size_, job_.sources + row * size_);
    if (job_.fits != nullptr) job_.fits[row].penalty = penalty;
    if (!job_.wants_sums) return;

    ++sums_.count;
    sums_.penalty += penalty;
    double* HWY_RESTRICT const products = sums_.products.data();
    for (Index i = 0; i < size_; ++i) {
      sums_.sources[i] += t[i];
      for (Index j = 0; j < size_; ++j) products[i * size_ + j] += t[i] * t[j];
    }
    if (rule_.solver != RowSolver::mean_field) return;
    for (Index i = 0; i < size_ * size_; ++i) sums_.covariances[i] += s[size_ + i];
  }

  void skip(Index r, Index row) {
    if (job_.fits != nullptr) {
      job_.fits[row] = has_gap<Input>(view_, row) ? RowFit{NAN, 0, no_channel}
                                                  : RowFit{HUGE_VAL, 0, worst_of(rows_.channel(r))};
    }
    if (job_.sources != nullptr) std::fill_n(job_.sources + row * size_, size_, NAN);
    if (job_.residuals != nullptr)
      std::fill_n(static_cast<Input*>(job_.residuals) + row * d_, d_, NAN);
    std::fill_n(&shifted_sources_[r * padded_size_], size_, 0.0);
    std::fill_n(rows_.channel(r), d_, T{0});
  }

  void add_cross(Index first) {
    Prefetcher none;
    const PackedWeights<T> sources(
        size_, rows_.channels,
        [&](Index k, Index r) { return shifted_sources_[r * padded_size_ + k]; }, nullptr);
    sources.template multiply<true>(rows_, cross_, width_, none);
    if (first + tile_rows < view_.rows && (first / tile_rows + 1) % tiles_per_sum != 0) return;
    for (Index k = 0; k < size_; ++k) {
      double* HWY_RESTRICT const total = &sums_.cross[k * d_];
      T* HWY_RESTRICT const part = cross_.channel(k);
      for (Index c = 0; c < d_; ++c) total[c] += std::exchange(part[c], T{0});
    }
  }

  void report_residuals(Index first) {
    Prefetcher none;
    const PackedWeights<T> sources(
        rows_.channels, size_,
        [&](Index r, Index k) { return shifted_sources_[r * padded_size_ + k]; }, nullptr);
    sources.multiply(signatures_, product_, width_, none);
    std::vector<double> residual(round_up(d_, lanes<double>)), scaled(residual.size());
    for (Index r = 0; r < rows_.channels; ++r) {
      if (!usable_[r]) continue;
      const T *y = rows_.channel(r), *explained = product_.channel(r);
      for (Index c = 0; c < d_; ++c) {
        residual[c] = y[c] - explained[c] + rule_.offsets[c];
        scaled[c] = residual[c] * rule_.units[c];
      }
      if (job_.residuals != nullptr)
        std::copy_n(scaled.data(), d_, static_cast<Input*>(job_.residuals) + (first + r) * d_);
      if (job_.fits == nullptr) continue;
      const Tag<double> tag;
      auto sum = hn::Zero(tag);
      for (Index c = 0; c < d_; c += lanes<double>)
        sum = hn::MulAdd(hn::LoadU(tag, &scaled[c]), hn::LoadU(tag, &scaled[c]), sum);
      const double squares = hn::GetLane(hn::SumOfLanes(tag, sum));
      RowFit& fit = job_.fits[first + r];
      fit.squares = is_finite(squares) ? squares : HUGE_VAL;
      fit.worst_channel =
          first_moved(rule_.fixed.data(), static_cast<std::int32_t>(rule_.fixed.size()),
                      static_cast<const Input*>(view_.data) + (first + r) * view_.row_stride,
                      view_.channel_stride);
      fit.fixed_moved = fit.worst_channel != no_channel;
      if (!fit.fixed_moved)
        fit.worst_channel = is_finite(squares) ? worst_of(residual.data()) : worst_of(y);
    }
  }

  template <class Value>
  std::int32_t worst_of(const Value* values) const {
    const Tag<double> tag;
    std::int32_t worst = 0;
    double largest = 0;
    const auto consider = [&](Index first, Index end) {
      for (Index c = first; c < end; ++c) {
        const double size = std::abs(values[c] * rule_.blame[c]);
        if (size <= largest) continue;
        largest = size;
        worst = static_cast<std::int32_t>(c);
      }
    };
    Index c = 0;
    if constexpr (std::is_same_v<Value, double>) {  // Few vectors hold a new record.
      for (; c + lanes<double> <= d_; c += lanes<double>) {
        const auto sizes = hn::Abs(hn::LoadU(tag, values + c) * hn::LoadU(tag, &rule_.blame[c]));
        if (!hn::AllFalse(tag, sizes > hn::Set(tag, largest))) consider(c, c + lanes<double>);
      }
    }
    consider(c, d_);
    return worst;
  }

  const View& view_;
  const FactorJob& job_;
  const FactorRule& rule_;
  FactorSums& sums_;
  const Index d_, size_, padded_size_, width_;
  std::vector<double> work_;
  std::vector<double> shifted_sources_;  // Rows by padded_size_.
  std::array<bool, tile_rows> usable_{};
  const T* centre_ = nullptr;
  Tile<T> weights_, signatures_, rows_, cross_, product_;
};

Marginals marginals_kernel(const View& rows) {
  return with_type(rows.precision, [&]<class Input>(Input) { return marginals_as<Input>(rows); });
}

void factor_kernel(const View& rows, const FactorJob& job, FactorSums& sums) {
  with_types(rows.precision, job.rule->arithmetic,
             [&]<class Input, class T>(Input, T) { FactorPass<Input, T>(rows, job, sums).run(); });
}

}  // namespace eigenwatch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eigenwatch::cpu {

HWY_EXPORT(marginals_kernel);
HWY_EXPORT(factor_kernel);

Marginals block_marginals(const View& rows) { return HWY_DYNAMIC_DISPATCH(marginals_kernel)(rows); }

void factor_block(const View& rows, const FactorJob& job, FactorSums& sums) {
  HWY_DYNAMIC_DISPATCH(factor_kernel)(rows, job, sums);
}

}  // namespace eigenwatch::cpu
#endif
