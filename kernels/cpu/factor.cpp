// Wide rows need no transposing: here a Tile's "channels" are rows or sources, and its vectors run
// along the stream's channels.
#include "cpu/factor.hpp"

#include <cmath>

#include "core/precision.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/factor.cpp"
#include <hwy/foreach_target.h>

#include "cpu/cross_products-inl.hpp"
#include "cpu/multiply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eigenwatch::cpu::HWY_NAMESPACE {

/// target = row - shift.
template <class Input, class T>
HWY_INLINE void shift_row(const View& view, Index row, const T* HWY_RESTRICT shift,
                          T* HWY_RESTRICT target) {
  const Input* HWY_RESTRICT source = static_cast<const Input*>(view.data) + row * view.row_stride;
  const Index d = view.channels, stride = view.channel_stride;
  if (stride == 1) {
    for (Index c = 0; c < d; ++c) target[c] = source[c] - shift[c];
  } else {
    for (Index c = 0; c < d; ++c) target[c] = source[c * stride] - shift[c];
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

/// Shifted by the first complete row. A wild one costs no accuracy, since it is in the sums too.
template <class Input>
Marginals marginals_as(const View& view) {
  const Index d = view.channels;
  Marginals result(d);
  std::vector<double> row(d), shift(d), zeros(d);
  for (Index r = 0; r < view.rows; ++r) {
    if (has_gap<Input>(view, r)) continue;
    shift_row<Input>(view, r, zeros.data(), row.data());
    if (result.count++ == 0) shift = row;
    for (Index c = 0; c < d; ++c) {
      const double y = row[c] - shift[c];
      result.mean[c] += y;
      result.scatter[c] += y * y;
      result.least[c] = row[c] < result.least[c] ? row[c] : result.least[c];
    }
  }
  for (Index c = 0; c < d && result.count > 0; ++c) {
    const double mean = result.mean[c] / static_cast<double>(result.count);
    result.scatter[c] -= mean * result.mean[c];
    result.mean[c] = shift[c] + mean;
  }
  return result;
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
    thread_local Scratch memory[5];
    centre_ = padded(memory[0], rule_.centre, 1, 1).values;
    weights_ = padded(memory[1], rule_.weights, size_, padded_size_);
    rows_ = Tile<T>::in(memory[2], tile_rows, width_);
    product_ = Tile<T>::in(memory[3], std::max(size_, tile_rows), width_);
    if (wants_residuals()) signatures_ = padded(memory[4], rule_.signatures, size_, size_);
  }

  void run() {
    for (Index first = 0; first < view_.rows; first += tile_rows) {
      rows_.channels = std::min(tile_rows, view_.rows - first);
      for (Index r = 0; r < rows_.channels; ++r) {
        shift_row<Input>(view_, first + r, centre_, rows_.channel(r));
        std::fill(rows_.channel(r) + d_, rows_.channel(r) + width_, T{0});
      }
      Prefetcher prefetcher(view_, {first + tile_rows, tile_rows},
                            divide_up(tile_rows, cross_height) * padded_size_ / cross_width);
      std::ranges::fill(shifted_sources_, 0.0);
      for (Index k = 0; k < size_; k += cross_width) {
        add_cross_products(rows_, 0, weights_, k, width_, shifted_sources_.data(), padded_size_,
                           prefetcher);
      }
      for (Index r = 0; r < rows_.channels; ++r) solve(r, first + r);
      if (job_.wants_sums) add_cross();
      if (wants_residuals()) report_residuals(first);
    }
  }

 private:
  static constexpr Index tile_rows = 48;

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

  void add_cross() {
    Prefetcher none;
    const PackedWeights<T> sources(
        size_, rows_.channels,
        [&](Index k, Index r) { return shifted_sources_[r * padded_size_ + k]; }, nullptr);
    sources.multiply(rows_, product_, width_, none);
    for (Index k = 0; k < size_; ++k) {
      double* HWY_RESTRICT const total = &sums_.cross[k * d_];
      const T* HWY_RESTRICT const part = product_.channel(k);
      for (Index c = 0; c < d_; ++c) total[c] += part[c];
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
  Tile<T> weights_, signatures_, rows_, product_;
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
