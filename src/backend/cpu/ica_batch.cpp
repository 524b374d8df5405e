#include "backend/cpu/ica_batch.hpp"

#include <deque>

#include "backend/cpu/blocks.hpp"
#include "backend/cpu/host_ica_batch.hpp"
#include "cpu/ica.hpp"

namespace eigenwatch::cpu {
namespace {

WhitenedTiles tiling(const Stream& stream, Index components) {
  constexpr Index step = WhitenedTiles::row_step;
  // Long enough to repay the horizontal sums, short enough for two tiles to stay in cache.
  const Index longest = (stream.precision() == Precision::float32 ? 6 : 3) * step;
  const Index part_rows = round_up(divide_up(stream.rows(), most_ica_parts), step);
  const Index tiles_per_part = divide_up(part_rows, longest);
  // Equal tiles that divide a short part exactly waste no rows.
  const Index tile_rows = std::min(part_rows, round_up(divide_up(part_rows, tiles_per_part), step));
  return {nullptr, stream.precision(), components, tile_rows, divide_up(part_rows, tile_rows)};
}

void add_to(ContrastSums& total, ContrastSums more) {
  if (total.cross.empty()) return std::swap(total, more);
  for (const auto sums :
       {&ContrastSums::cross, &ContrastSums::bends, &ContrastSums::bend_squares}) {
    std::ranges::transform(total.*sums, more.*sums, (total.*sums).begin(), std::plus{});
  }
}

/// One stream's whitened rows: a copy where the budget has room, else made afresh for each pass.
/// Both ways work on the same blocks, and so give the same bits.
class WhitenedRows {
 public:
  WhitenedRows(const Stream& stream, const Projection& whitening, Budget& budget)
      : whitening_(whitening),
        shape_(tiling(stream, whitening.outputs)),
        blocks_(stream, {0, stream.rows()}, shape_.tile_rows),
        lease_(budget.try_take(bytes_of(stream.rows()))),
        copy_(lease_ ? allocate(bytes_of(stream.rows())) : nullptr) {}

  /// The tasks depend on the stream's shape alone, and so do the bits of their sum.
  ContrastSums contrast_pass(const double* rotation, Contrast contrast) {
    const Index m = shape_.channels;
    const Index tasks = std::min(blocks_.count(), std::clamp<Index>((1 << 21) / (m * m), 4, 128));
    std::vector<ContrastSums> partial(tasks);
    parallel_for(tasks, [&](Index task) {
      const Index end = blocks_.count() * (task + 1) / tasks;
      for (Index block = blocks_.count() * task / tasks; block < end; ++block) {
        add_to(partial[task], contrast_sums(tiles_of(block), rotation, contrast));
      }
    });
    first_pass_ = false;
    ContrastSums total;
    for (ContrastSums& sums : partial) add_to(total, std::move(sums));
    total.part_rows.assign(part_rows_.begin(), part_rows_.end());
    return total;
  }

 private:
  Index bytes_of(Index rows) const {
    return round_up(rows, shape_.tile_rows) * shape_.channels * bytes_per_value(shape_.precision);
  }

  /// The first pass fills the copy as it goes, and so finds each block in cache.
  WhitenedTiles tiles_of(Index block) {
    const RowRange rows = blocks_.range(block);
    WhitenedTiles tiles = shape_;
    tiles.first = rows.first / tiles.tile_rows;
    tiles.count = divide_up(rows.count, tiles.tile_rows);
    thread_local Scratch page;
    tiles.values = copy_ ? static_cast<std::byte*>(copy_.get()) + bytes_of(rows.first)
                         : page.take<std::byte>(bytes_of(rows.count));
    if (copy_ && !first_pass_) return tiles;

    std::vector<Index> gaps(tiles.count);
    whiten_block(blocks_.read(block), whitening_, tiles, gaps.data());
    for (Index t = 0; t < tiles.count && first_pass_; ++t) {
      part_rows_[(tiles.first + t) / tiles.tiles_per_part] +=
          std::min(tiles.tile_rows, rows.count - t * tiles.tile_rows) - gaps[t];
    }
    return tiles;
  }

  const Projection& whitening_;
  WhitenedTiles shape_;
  Blocks blocks_;
  Budget::Lease lease_;
  std::shared_ptr<void> copy_;
  bool first_pass_ = true;
  std::array<std::atomic<Index>, most_ica_parts> part_rows_{};
};

class CpuIcaBatch final : public HostIcaBatch {
 public:
  CpuIcaBatch(std::span<const IcaJob> jobs, const IcaSettings& settings, const StreamOf& stream_of,
              Budget& budget)
      : HostIcaBatch(jobs, settings) {
    for (const IcaJob& job : jobs)
      rows_.emplace_back(stream_of(job.stream), *job.whitening, budget);
  }

  ContrastSums sums_at(Index job, std::span<const double> rotation) override {
    return rows_[job].contrast_pass(rotation.data(), settings().contrast);
  }

 private:
  std::deque<WhitenedRows> rows_;
};

}  // namespace

std::unique_ptr<IcaBatch> make_ica_batch(std::span<const IcaJob> jobs, const IcaSettings& settings,
                                         const StreamOf& stream_of, Budget& budget) {
  return std::make_unique<CpuIcaBatch>(jobs, settings, stream_of, budget);
}

}  // namespace eigenwatch::cpu
