#include "backend/cpu/ica_batch.hpp"

#include "backend/cpu/blocks.hpp"
#include "backend/cpu/host_team.hpp"
#include "common/ica_step.hpp"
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

void add_to(std::vector<double>& total, const std::vector<double>& part) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += part[i];
}

/// One stream's iteration.
class Separation {
 public:
  Separation() = default;
  Separation(const Stream& stream, const IcaJob& job)
      : tiles_(tiling(stream, job.whitening->outputs)),
        tile_count_(divide_up(stream.rows(), tiles_.tile_rows)),
        copy_(stream.precision(), tile_count_ * tiles_.tile_rows * tiles_.channels),
        state_(job.start),
        work_(ica_work_doubles(tiles_.channels)) {
    tiles_.values = copy_.data();
    state_.resize(ica_state_doubles(tiles_.channels));
    whiten(stream, *job.whitening);
  }

  bool running() const { return progress_.running; }

  /// The tasks depend on the stream's shape alone, and so do the bits of their sum.
  void accumulate_contrast(Contrast contrast) {
    const Index m = tiles_.channels;
    const Index least_rows = std::max(64 * m, (Index{1} << 17) / m);
    const Index tasks = std::clamp<Index>(tile_count_ * tiles_.tile_rows / least_rows, 1, 128);
    std::vector<ContrastSums> partial(tasks);
    parallel_for(tasks, [&](Index task) {
      partial[task] = contrast_sums(tiles_, tile_count_ * task / tasks,
                                    tile_count_ * (task + 1) / tasks, state_.data(), contrast);
    });
    sums_ = std::move(partial[0]);
    for (Index task = 1; task < tasks; ++task) {
      add_to(sums_.cross, partial[task].cross);
      add_to(sums_.bends, partial[task].bends);
      add_to(sums_.bend_squares, partial[task].bend_squares);
    }
  }

  void step(const IcaSettings& settings) {
    const IcaSums sums{sums_.cross.data(), sums_.bends.data(), sums_.bend_squares.data(),
                       part_rows_.data(), most_ica_parts};
    progress_ = newton_step(HostTeam{}, settings, sums, state(), progress_, work_.data());
  }

  IcaOutcome outcome() {
    const IcaState view = state();
    return {{view.rotation, view.rotation + view.size * view.size},
            {view.identifiable, view.identifiable + view.size},
            progress_};
  }

 private:
  IcaState state() { return {state_.data(), static_cast<int>(tiles_.channels)}; }

  void whiten(const Stream& stream, const Projection& whitening) {
    const Index length = tiles_.tile_rows;
    const Blocks blocks(stream, {0, stream.rows()}, length);
    std::vector<Index> gaps(tile_count_);
    parallel_for(blocks.count(), [&](Index block) {
      whiten_block(blocks.read(block), whitening, tiles_, blocks.range(block).first / length,
                   gaps.data());
    });
    for (Index t = 0; t < tile_count_; ++t) {
      part_rows_[t / tiles_.tiles_per_part] +=
          static_cast<double>(std::min(length, stream.rows() - t * length) - gaps[t]);
    }
  }

  WhitenedTiles tiles_;
  Index tile_count_ = 0;
  Values copy_;
  std::array<double, most_ica_parts> part_rows_{};
  ContrastSums sums_;
  std::vector<double> state_;
  Array<double> work_;
  IcaProgress progress_;
};

class CpuIcaBatch final : public IcaBatch {
 public:
  CpuIcaBatch(std::vector<Separation> streams, const IcaSettings& settings)
      : streams_(std::move(streams)), settings_(settings) {}

  bool any_running() override { return std::ranges::any_of(streams_, &Separation::running); }

  void accumulate_contrast() override {
    for_each_running([&](Separation& stream) { stream.accumulate_contrast(settings_.contrast); });
  }

  void newton_step() override {
    for_each_running([&](Separation& stream) { stream.step(settings_); });
  }

  std::vector<IcaOutcome> outcomes() override {
    std::vector<IcaOutcome> all;
    all.reserve(streams_.size());
    for (Separation& stream : streams_) all.push_back(stream.outcome());
    return all;
  }

 private:
  void for_each_running(const std::function<void(Separation&)>& body) {
    parallel_for(std::ssize(streams_), [&](Index s) {
      if (streams_[s].running()) body(streams_[s]);
    });
  }

  std::vector<Separation> streams_;
  IcaSettings settings_;
};

}  // namespace

std::unique_ptr<IcaBatch> make_ica_batch(std::span<const IcaJob> jobs, const IcaSettings& settings,
                                         const std::function<const Stream&(Index)>& stream_of) {
  std::vector<Separation> streams(jobs.size());
  parallel_for(std::ssize(jobs),
               [&](Index j) { streams[j] = Separation(stream_of(jobs[j].stream), jobs[j]); });
  return std::make_unique<CpuIcaBatch>(std::move(streams), settings);
}

}  // namespace eigenwatch::cpu
