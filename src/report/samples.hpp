// What the page shows of a stream's deviations, from bounded samples of its rows.
#pragma once

#include <array>
#include <optional>

#include "eigenwatch/events.hpp"
#include "report/picked_rows.hpp"

namespace eigenwatch::report {

/// The mean residual of each channel, over the quiet rows and over those in alarm.
class MeanResiduals {
 public:
  void add(const Engine& engine, const Model& model, const Stream& rows, const Scores& scores);
  /// Empty without such rows.
  std::vector<double> of(bool alarm) const;

 private:
  struct Kind {
    Index rows = 0;
    ChannelMeans means;
  };

  std::array<Kind, 2> kinds_;  // Quiet, then in alarm.
};

/// Every channel's fault size at rows from all over the stream.
class SizeHistory {
 public:
  SizeHistory(const Model& model, Index rows, Index most_rows);

  /// The scores are those of the rows from `first_row` on.
  void add(const Engine& engine, const Model& model, const Stream& rows, const Scores& scores,
           Index first_row);
  const std::vector<Index>& rows() const { return rows_; }
  double size(Index place, Index channel) const { return sizes_[place * channels_ + channel]; }
  /// The median size over the sampled rows in this range, and its spread from the quartiles, unless
  /// they are too few to say.
  std::optional<Cause> estimate(RowRange rows, Index channel, bool only_where_named) const;

 private:
  Index channels_;
  std::vector<Index> rows_;
  std::vector<double> sizes_;
  std::vector<Index> top_channels_;
};

}  // namespace eigenwatch::report
