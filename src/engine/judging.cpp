#include "engine/judging.hpp"

#include <algorithm>
#include <cmath>

#include "core/isolation.hpp"
#include "core/precision.hpp"
#include "engine/run_fleet.hpp"
#include "monitor/apply.hpp"
#include "monitor/deviations.hpp"
#include "monitor/smoothing.hpp"
#include "prepare/hearing.hpp"

namespace eigenwatch {
namespace {

/// A fleet's hearings and their results.
template <class T>
class Session {
 public:
  using Work = std::function<Results<T>(Backend&, Streams, const ModelOf&)>;

  /// Runs `work` on every row. `select(hearing, result)` then gives the rows to revisit.
  Session(Scheduler& scheduler, Streams streams, const ModelOf& model_of, Allowances allowances,
          Work work, const std::function<std::vector<Index>(const Hearing&, const T&)>& select)
      : scheduler_(scheduler),
        work_(std::move(work)),
        hearings_(streams.size()),
        waiting_(streams.size()) {
    const auto admit = [&](Index s) {
      hearings_[s] = std::make_unique<Hearing>(model_of(s), streams[s], allowances);
      return hearings_[s]->columns();
    };
    const auto first_pass = [&](Backend& backend, Streams batch, Positions positions) {
      Results<T> results = work_(backend, batch, [&](Index s) -> const Model& {
        return hearings_[positions[s]]->model();
      });
      for_each_isolated(results, [&](Index s) {
        if (batch[s].memory() == Memory::host)
          waiting_[positions[s]] = select(*hearings_[positions[s]], results[s].value());
      });
      return results;
    };
    results_ = run_fleet<T>(scheduler, std::ssize(streams), {2}, admit, first_pass);
  }

  /// Calls `adopt(hearing, piece, again, result)`, where `again` is the work's result for the
  /// piece's filled rows. Pieces of one stream may run at once.
  template <class Adopt>
  void revisit(Adopt adopt) {
    std::vector<Index> streams = surviving(results_);
    std::erase_if(streams, [&](Index s) { return waiting_[s].empty(); });
    constexpr Index round_values = Index{1} << 21, piece_values = Index{1} << 16, least_rows = 64;
    std::vector<std::pair<Index, std::span<const Index>>> round;
    Index values = 0;
    for (const Index s : streams) {
      const Index d = hearings_[s]->columns().channels();
      for (std::span<const Index> rest = waiting_[s]; !rest.empty();) {
        const Index count = std::min(std::ssize(rest), std::max(piece_values / d, least_rows));
        round.emplace_back(s, rest.first(count));
        rest = rest.subspan(count);
        values += count * d;
        if (values < round_values) continue;
        run_round(std::exchange(round, {}), adopt);
        values = 0;
      }
    }
    if (!round.empty()) run_round(round, adopt);
  }

  /// Calls `finish(hearing, result)` for each stream that has not failed.
  template <class Finish>
  Results<T> end(Finish finish) && {
    for_each_on_host(scheduler_, results_, surviving(results_), [&](Index s) {
      finish(*hearings_[s], results_[s].value());
      std::ranges::copy(hearings_[s]->notes(), std::back_inserter(results_[s].notes));
    });
    return std::move(results_);
  }

 private:
  template <class Adopt>
  void run_round(const std::vector<std::pair<Index, std::span<const Index>>>& round, Adopt adopt) {
    std::vector<Piece> pieces(round.size());
    const auto hearing = [&](Index p) -> Hearing& { return *hearings_[round[p].first]; };
    const auto admit = [&](Index p) {
      pieces[p] = hearing(p).read(round[p].second);
      return Stream(pieces[p].filled);
    };
    const auto work = [&](Backend& backend, Streams batch, Positions positions) {
      return work_(backend, batch,
                   [&](Index p) -> const Model& { return hearing(positions[p]).model(); });
    };
    Results<T> again = run_fleet<T>(scheduler_, std::ssize(round), {2}, admit, work);
    for_each_on_host(scheduler_, again, surviving(again), [&](Index p) {
      adopt(hearing(p), pieces[p], again[p].value(), results_[round[p].first].value());
    });
    for (std::size_t p = 0; p < round.size(); ++p) {
      if (!again[p].ok() && results_[round[p].first].ok())
        results_[round[p].first] = again[p].error();
    }
  }

  Scheduler& scheduler_;
  Work work_;
  std::vector<std::unique_ptr<Hearing>> hearings_;
  std::vector<std::vector<Index>> waiting_;
  Results<T> results_;
};

/// The rows whose first value is not finite, or that are marked.
std::vector<Index> unfinished_rows(const Values& values, Index columns,
                                   const std::uint8_t* marks = nullptr) {
  std::vector<Index> rows;
  with_type(values.precision(), [&]<class T>(T) {
    const T* first = static_cast<const T*>(values.data());
    const Index count = values.size() / columns;
    int any = marks != nullptr;
    for (Index r = 0; r < count; ++r) any |= !is_finite(first[r * columns]);
    for (Index r = 0; any != 0 && r < count; ++r) {
      if (!is_finite(first[r * columns]) || (marks != nullptr && marks[r] != 0)) rows.push_back(r);
    }
  });
  return rows;
}

std::vector<Index> rows_with_gaps(const Hearing& /*hearing*/, const Matrix& result) {
  return unfinished_rows(result.values, result.columns);
}

}  // namespace

Results<Scores> score_fleet(Scheduler& scheduler, Streams streams, const ModelOf& model_of) {
  Session<Scores> session(scheduler, streams, model_of, Allowances::made, score_streams,
                          [](const Hearing& hearing, const Scores& scores) {
                            const bool lagged = hearing.model().options.lags > 0;
                            return unfinished_rows(scores.score, 1,
                                                   lagged ? scores.alarm.data() : nullptr);
                          });
  session.revisit(std::mem_fn(&Hearing::adopt_scores));
  return std::move(session).end([](const Hearing& hearing, Scores& scores) {
    hearing.finish(scores);
    smooth(scores, hearing.model(), hearing.columns().breaks());
  });
}

Results<Matrix> transform_fleet(Scheduler& scheduler, Streams streams, const ModelOf& model_of) {
  const auto work = [](Backend& backend, Streams batch, const ModelOf& model) {
    return map_streams(backend, batch, [&](Index s) { return transform_of(model(s)); });
  };
  Session<Matrix> session(scheduler, streams, model_of, Allowances::none, work, rows_with_gaps);
  session.revisit([](Hearing&, const Piece& piece, const Matrix& again, Matrix& result) {
    adopt_rows(result, piece.rows, again);
  });
  return std::move(session).end([](const Hearing&, const Matrix&) {});
}

Results<Matrix> deviations_fleet(Scheduler& scheduler, Streams streams, const ModelOf& model_of,
                                 Deviation kind) {
  const auto work = [kind](Backend& backend, Streams batch, const ModelOf& model) {
    return deviations_of(backend, batch, model, kind);
  };
  const auto select = [kind](const Hearing& hearing, const Matrix& result) {
    const bool by_sensor = kind != Deviation::residual && hearing.model().options.lags > 0;
    return by_sensor ? counting(result.rows) : rows_with_gaps(hearing, result);
  };
  Session<Matrix> session(scheduler, streams, model_of, Allowances::made, work, select);
  session.revisit([kind](Hearing& hearing, const Piece& piece, const Matrix& again,
                         Matrix& result) { hearing.adopt_deviations(piece, kind, again, result); });
  return std::move(session).end(
      [](const Hearing& hearing, Matrix& result) { hearing.finish(result); });
}

}  // namespace eigenwatch
