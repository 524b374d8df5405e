#include "engine/split_backend.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "backend/cpu/host_ica_batch.hpp"
#include "engine/crew.hpp"
#include "methods/pca.hpp"

namespace eigenwatch {
namespace {

/// Every other stream was added later, and lies whole on the first lane under the same number.
constexpr Index split_stream = 0;

void* advance(void* values, Index bytes) { return static_cast<std::byte*>(values) + bytes; }

/// Adds the sums of one of `count` consecutive shards, whose parts join so that there are no more.
void add_shard(ContrastSums& total, const ContrastSums& sums, Index shard, Index count) {
  const Index size = std::ssize(sums.bend_squares);
  for (const auto member : {&ContrastSums::cross, &ContrastSums::bends, &ContrastSums::bend_squares,
                            &ContrastSums::part_rows}) {
    (total.*member).resize((sums.*member).size());
  }
  for (Index i = 0; i < size * size; ++i) total.cross[i] += sums.cross[i];
  for (Index i = 0; i < size; ++i) total.bend_squares[i] += sums.bend_squares[i];
  for (Index part = 0; part < most_ica_parts; ++part) {
    const Index joined = (shard * most_ica_parts + part) / count;
    total.part_rows[joined] += sums.part_rows[part];
    for (Index i = 0; i < size; ++i) total.bends[joined * size + i] += sums.bends[part * size + i];
  }
}

/// Each lane sums over its shard, and the host takes the step.
class SplitIcaBatch final : public cpu::HostIcaBatch {
 public:
  SplitIcaBatch(Crew& crew, std::span<const IcaJob> jobs, const IcaSettings& settings)
      : HostIcaBatch(jobs, settings), crew_(crew), shards_(crew.lanes()) {}
  SplitIcaBatch(const SplitIcaBatch&) = delete;
  SplitIcaBatch& operator=(const SplitIcaBatch&) = delete;
  ~SplitIcaBatch() override {
    crew_.run([&](Index lane) { shards_[lane].batch.reset(); });
  }

  /// On the lane's own thread.
  void start(Index lane, Backend& backend, std::span<const IcaJob> jobs) {
    Shard& shard = shards_[lane];
    std::vector<IcaJob> own;
    for (const IcaJob& job : jobs) {
      const bool here = lane == 0 || job.stream == split_stream;
      shard.places.push_back(here ? std::ssize(own) : absent);
      if (here) own.push_back(job);
    }
    shard.batch = backend.whiten(own, settings());
  }

  ContrastSums sums_at(Index job, std::span<const double> rotation) override {
    const Index count = shards_.back().places[job] == absent ? 1 : crew_.lanes();
    std::vector<ContrastSums> sums(count);
    crew_.run([&](Index lane) {
      const Shard& shard = shards_[lane];
      if (lane < count) sums[lane] = shard.batch->sums_at(shard.places[job], rotation);
    });
    ContrastSums total;
    for (Index lane = 0; lane < count; ++lane) add_shard(total, sums[lane], lane, count);
    return total;
  }

 private:
  static constexpr Index absent = -1;

  struct Shard {
    std::unique_ptr<IcaBatch> batch;
    std::vector<Index> places;  // Of each job, in that batch.
  };

  Crew& crew_;
  std::vector<Shard> shards_;
};

class SplitBackend final : public Backend {
 public:
  SplitBackend(const Stream& stream, std::span<Backend* const> shards, int threads)
      : shards_(shards),
        rows_(stream.rows()),
        precisions_{stream.precision()},
        crew_(std::ssize(shards), threads) {}

  std::vector<Moments> moments(std::span<const MomentsJob> jobs) override {
    return merged_over_lanes(jobs, &Backend::moments, [](MomentsJob&, Index) {});
  }

  std::vector<Marginals> marginals(std::span<const MarginalsJob> jobs) override {
    return merged_over_lanes(jobs, &Backend::marginals, [](MarginalsJob&, Index) {});
  }

  std::vector<FactorSums> factor(std::span<const FactorJob> jobs) override {
    return merged_over_lanes(jobs, &Backend::factor, [&](FactorJob& piece, Index rows) {
      piece.skip(rows, precisions_[piece.rows.stream]);
    });
  }

  std::vector<Spectrum> eigen(std::span<const EigenJob> jobs) override {
    return first().eigen(jobs);
  }

  void project(std::span<const ProjectJob> jobs) override {
    const auto skip = [&](ProjectJob& piece, Index, Index rows) {
      piece.output = advance(piece.output, rows * piece.projection->outputs * value_bytes(piece));
    };
    crew_.run([&](Index lane) { shards_[lane]->project(pieces_on(lane, jobs, skip)); });
  }

  void score(std::span<const ScoreJob> jobs) override {
    const auto skip = [&](ScoreJob& piece, Index, Index rows) {
      for (void*& values : piece.statistics) values = advance(values, rows * value_bytes(piece));
      if (piece.alarm == nullptr) return;
      piece.alarm += rows;
      piece.top_channel += rows;
    };
    crew_.run([&](Index lane) { shards_[lane]->score(pieces_on(lane, jobs, skip)); });
  }

  /// Quantiles do not merge. They are asked of the stream itself only where it is no larger than a
  /// sample would be, so it then goes to the first lane whole.
  std::vector<std::vector<PerStatistic>> quantiles(std::span<const QuantileJob> jobs) override {
    std::vector<QuantileJob> moved(jobs.begin(), jobs.end());
    for (QuantileJob& job : moved) {
      if (job.rows.stream == split_stream) job.rows.stream = whole_copy();
    }
    return first().quantiles(moved);
  }

  std::vector<Matrix> gather(std::span<const SampleJob> jobs) override {
    std::vector<Matrix> samples;
    for (const SampleJob& job : jobs) {
      samples.push_back(job.stream == split_stream ? gather_split(job.rows)
                                                   : first().gather({&job, 1}).front());
    }
    return samples;
  }

  std::vector<Index> add(std::span<const Matrix> matrices) override {
    for (const Matrix& matrix : matrices) precisions_.push_back(matrix.values.precision());
    return first().add(matrices);
  }

  std::vector<Index> sample(std::span<const SampleJob> jobs) override { return add(gather(jobs)); }

  std::unique_ptr<IcaBatch> whiten(std::span<const IcaJob> jobs,
                                   const IcaSettings& settings) override {
    if (std::ranges::count(jobs, split_stream, &IcaJob::stream) == 0) {
      return first().whiten(jobs, settings);
    }
    auto batch = std::make_unique<SplitIcaBatch>(crew_, jobs, settings);
    crew_.run([&](Index lane) { batch->start(lane, *shards_[lane], jobs); });
    return batch;
  }

 private:
  Backend& first() const { return *shards_.front(); }
  RowRange shard(Index lane) const { return part_of(rows_, lane, crew_.lanes()); }

  template <class Job>
  Index value_bytes(const Job& job) const {
    return bytes_per_value(precisions_[job.rows.stream]);
  }

  /// The jobs, cut to a lane's rows; the first lane keeps them all, if only as empty ranges.
  /// `adjust(piece, job, rows)` hears how many of the job's rows lie before each piece.
  template <class Job, class Adjust>
  std::vector<Job> pieces_on(Index lane, std::span<const Job> jobs, Adjust adjust) const {
    const RowRange held = shard(lane);
    const auto local = [&](Index row) {
      return std::clamp<Index>(row - held.first, 0, held.count);
    };
    std::vector<Job> pieces;
    for (Index j = 0; j < std::ssize(jobs); ++j) {
      const auto [stream, range] = jobs[j].rows;
      const RowRange cut{local(range.first), local(range.end()) - local(range.first)};
      if (lane > 0 && (stream != split_stream || cut.count == 0)) continue;
      Job& piece = pieces.emplace_back(jobs[j]);
      if (stream == split_stream) piece.rows.range = cut;
      adjust(piece, j, std::max<Index>(held.first - range.first, 0));
    }
    return pieces;
  }

  /// `skip(piece, rows)` moves a piece's outputs past the job's rows that lie before it.
  template <class Sums, class Job, class Skip>
  std::vector<Sums> merged_over_lanes(std::span<const Job> jobs,
                                      std::vector<Sums> (Backend::*step)(std::span<const Job>),
                                      Skip skip) {
    std::vector<std::vector<Sums>> found(shards_.size());
    std::vector<std::vector<Index>> owners(shards_.size());
    crew_.run([&](Index lane) {
      found[lane] =
          (shards_[lane]->*step)(pieces_on(lane, jobs, [&](Job& piece, Index job, Index rows) {
            owners[lane].push_back(job);
            skip(piece, rows);
          }));
    });
    std::vector<Sums> totals = std::move(found.front());
    for (Index lane = 1; lane < crew_.lanes(); ++lane) {
      for (std::size_t p = 0; p < found[lane].size(); ++p)
        totals[owners[lane][p]].merge(found[lane][p]);
    }
    return totals;
  }

  Matrix gather_split(std::span<const Index> rows) {
    std::vector<Matrix> parts(shards_.size());
    crew_.run([&](Index lane) {
      SampleJob job{split_stream,
                    {std::ranges::lower_bound(rows, shard(lane).first),
                     std::ranges::lower_bound(rows, shard(lane).end())}};
      for (Index& row : job.rows) row -= shard(lane).first;
      parts[lane] = shards_[lane]->gather({&job, 1}).front();
    });
    const Precision precision = precisions_[split_stream];
    Matrix sample = Matrix::uninitialised(precision, std::ssize(rows), parts.front().columns);
    void* next = sample.values.data();
    for (const Matrix& part : parts) {
      const Index bytes = part.values.size() * bytes_per_value(precision);
      if (bytes > 0) next = advance(std::memcpy(next, part.values.data(), bytes), bytes);
    }
    return sample;
  }

  Index whole_copy() {
    if (whole_copy_ == split_stream) {
      SampleJob every_row{split_stream, std::vector<Index>(rows_)};
      std::iota(every_row.rows.begin(), every_row.rows.end(), 0);
      whole_copy_ = sample({&every_row, 1}).front();
    }
    return whole_copy_;
  }

  std::span<Backend* const> shards_;
  Index rows_;
  std::vector<Precision> precisions_;  // By stream.
  Index whole_copy_ = split_stream;    // Until there is one.
  Crew crew_;
};

}  // namespace

std::unique_ptr<Backend> split_backend(const Stream& stream, std::span<Backend* const> shards,
                                       int threads) {
  return std::make_unique<SplitBackend>(stream, shards, threads);
}

}  // namespace eigenwatch
