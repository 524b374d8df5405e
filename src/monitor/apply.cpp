#include "monitor/apply.hpp"

#include "core/parallel.hpp"
#include "monitor/score_rule.hpp"

namespace eigenwatch {

Results<Scores> score_streams(Backend& backend, std::span<const Stream> streams,
                              const std::function<const Model&(Index)>& model_of) {
  const auto shares_first_rule = [&](Index s) {
    return s > 0 && &model_of(s) == &model_of(0) &&
           streams[s].precision() == streams[0].precision();
  };
  Results<Scores> results(streams.size());
  std::vector<ScoreRule> rules(streams.size());
  std::vector<ScoreJob> jobs(streams.size());
  parallel_for(std::ssize(streams), [&](Index s) {
    const Model& model = model_of(s);
    const Precision precision = streams[s].precision();
    const Index rows = streams[s].rows();
    if (!shares_first_rule(s)) rules[s] = score_rule(model, precision);
    Scores scores{Values(precision, rows), model.limit, Array<std::uint8_t>(rows),
                  Array<std::int32_t>(rows)};
    jobs[s] = {{s, {0, rows}},
               &rules[shares_first_rule(s) ? 0 : s],
               {scores.score.data()},
               scores.alarm.data(),
               scores.top_channel.data()};
    int kind = leading_statistic;  // A model lists its limits in the order of StatisticKind.
    for (const auto& [name, limit] : model.statistic_limits) {
      scores.statistics.push_back({name, Values(precision, rows), limit});
      jobs[s].statistics[kind++] = scores.statistics.back().values.data();
    }
    results[s] = std::move(scores);
  });
  backend.score(jobs);
  return results;
}

Results<Matrix> project_streams(Backend& backend, std::span<const Stream> streams,
                                const std::function<Projection(Index)>& projection_of) {
  Results<Matrix> results(streams.size());
  std::vector<Projection> projections(streams.size());
  std::vector<ProjectJob> jobs(streams.size());
  parallel_for(std::ssize(streams), [&](Index s) {
    projections[s] = projection_of(s);
    results[s] =
        Matrix::uninitialised(streams[s].precision(), streams[s].rows(), projections[s].outputs);
    jobs[s] = {{s, {0, streams[s].rows()}}, &projections[s], results[s].value().values.data()};
  });
  backend.project(jobs);
  return results;
}

}  // namespace eigenwatch
