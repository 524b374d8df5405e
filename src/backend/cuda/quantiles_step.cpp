#include <algorithm>

#include "backend/cuda/check.hpp"
#include "backend/cuda/projection_pass.hpp"
#include "backend/cuda/rule_table.hpp"
#include "backend/cuda/steps.hpp"
#include "backend/cuda/work_list.hpp"
#include "core/precision.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/quantiles.hpp"
#include "cuda/sort_key.hpp"

namespace eigenwatch::cuda {
namespace {

/// The jobs that share one sort. Their statistics never leave the device.
class Round {
 public:
  Round(Lane& lane, BatchRows& rows, Precision precision)
      : lane_(lane), rows_(rows), precision_(precision) {}

  /// `answers` has an entry per quantile, and is filled by run().
  void add(const QuantileJob& job, const DeviceRule& rule, std::span<PerStatistic> answers) {
    const std::size_t first_range = ranges_.size();
    for (std::size_t q = 0; q < job.quantiles.size(); ++q) {
      const auto& [rows, probability] = job.quantiles[q];
      const Index first_key = keys_for(rows, first_range);
      quantiles_.push_back({rows.count, first_key, probability});
      answers_.push_back(&answers[q]);
    }
    members_.push_back({rule, row_count_});
    demands_.push_back({job.rows});
    row_count_ += job.rows.range.count;
  }

  /// The sort needs a second copy of the keys.
  Index bytes() const { return statistic_count * row_count_ * value_bytes() + 2 * all_key_bytes(); }

  void run() {
    if (quantiles_.empty()) return;
    const Arena::Scope scope(lane_.arena());
    std::byte* const keys = lane_.arena().allocate(all_key_bytes());
    if (key_count_ > 0) {
      score_into(keys);
      check(
          sort_keys(keys, key_count_, precision_, lane_.arena().for_temporaries(), lane_.stream()),
          "sorting statistics");
    }
    const Index count = std::ssize(quantiles_);
    auto* found = lane_.arena().allocate<PerStatistic>(count);
    check(read_quantiles(lane_.upload(quantiles_), count, precision_, keys,
                         reinterpret_cast<double*>(found), lane_.stream()),
          "reading quantiles");
    const std::vector<PerStatistic> values = lane_.download(found, count);
    for (Index q = 0; q < count; ++q) *answers_[q] = values[q];
  }

 private:
  struct Member {
    DeviceRule rule;
    Index first_row;  ///< Among the rows of the whole round, like the next.
  };
  struct Range {
    RowRange rows;
    Index first_key;
  };

  Index value_bytes() const { return bytes_per_value(precision_); }
  Index all_key_bytes() const {
    return key_count_ * with_type(precision_, []<class T>(T) { return Index{sizeof(SortKey<T>)}; });
  }

  /// Quantiles of the same rows of a job share their keys.
  Index keys_for(RowRange rows, std::size_t first_range_of_job) {
    rows.first += row_count_;
    for (const Range& known : std::span(ranges_).subspan(first_range_of_job)) {
      if (known.rows.first == rows.first && known.rows.count == rows.count) return known.first_key;
    }
    ranges_.push_back({rows, key_count_});
    key_count_ += statistic_count * rows.count;
    return ranges_.back().first_key;
  }

  void score_into(std::byte* keys) {
    const Arena::Scope scope(lane_.arena());
    std::byte* const table = lane_.arena().allocate(statistic_count * row_count_ * value_bytes());
    const auto statistics_from = [&](Index row) {
      std::array<void*, statistic_count> columns{};
      for (int s = 0; s < statistic_count; ++s) {
        columns[s] = table + (s * row_count_ + row) * value_bytes();
      }
      return columns;
    };
    rows_.for_each_wave(demands_, [&](Wave wave) {
      std::vector<ProjectionTask> tasks;
      for (const Piece& piece : wave) {
        const Member& job = members_[piece.job];
        tasks.push_back({.rows = piece.rows,
                         .rule = job.rule,
                         .statistics = statistics_from(job.first_row + piece.first)});
      }
      run_projections(lane_, tasks);
    });

    WorkList<KeysTask> work;
    for (const auto& [rows, first_key] : ranges_) {
      work.add({statistics_from(rows.first), rows.count, first_key},
               divide_up(rows.count, tuning::plain_values_per_block));
    }
    check(write_keys(work.upload(lane_), precision_, keys, lane_.stream()), "preparing a sort");
  }

  Lane& lane_;
  BatchRows& rows_;
  Precision precision_;
  std::vector<Member> members_;
  std::vector<Demand> demands_;
  std::vector<Range> ranges_;
  std::vector<QuantileTask> quantiles_;
  std::vector<PerStatistic*> answers_;
  Index row_count_ = 0;
  Index key_count_ = 0;
};

}  // namespace

std::vector<std::vector<PerStatistic>> quantiles_step(Lane& lane, BatchRows& rows,
                                                      std::span<const QuantileJob> jobs) {
  const Arena::Scope scope(lane.arena());
  std::vector<RuleRequest> requests;
  std::vector<std::vector<PerStatistic>> answers;
  for (const QuantileJob& job : jobs) {
    requests.push_back({&job.rule->whitening, job.rule, rows.view(job.rows.stream).precision});
    answers.emplace_back(job.quantiles.size());
  }
  const std::vector<DeviceRule> rules = upload_rules(lane, requests, RuleUse::statistics);

  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (std::size_t j = 0; j < jobs.size();) {
      Round round(lane, rows, precision);
      for (; j < jobs.size() && round.bytes() < lane.budget().scratch; ++j) {
        if (requests[j].input == precision) round.add(jobs[j], rules[j], answers[j]);
      }
      round.run();
    }
  }
  return answers;
}

}  // namespace eigenwatch::cuda
