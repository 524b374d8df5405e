#include "cuda/every_step.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu.hpp"
#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

Precision arithmetic_of(Index stream) {
  return stream / 2 % 2 == 0 ? Precision::float32 : Precision::float64;
}

/// Arbitrary weights, with a limit that many rows pass and a fixed channel that a few leave.
ScoreRule rule_for(Index channels, Precision arithmetic) {
  const Index outputs = channels - channels / 8;
  ScoreRule rule;
  rule.whitening = {std::vector(channels, 100.1), normal(outputs, channels, 1).values, outputs,
                    arithmetic};
  rule.leading = outputs / 3;
  for (Index o = 0; o < outputs; ++o) rule.variances.push_back(1.0 / (1 + o));
  for (Index c = 0; c < channels; ++c) rule.blame_scale.push_back(c == 2 ? 0 : 1 + 0.01 * c);
  rule.fixed = {{static_cast<std::int32_t>(channels / 2), 100, 2.5}};
  rule.limit = static_cast<double>(outputs * channels);
  return rule;
}

/// Up to three sources, whose Gram matrix is near the identity; the solver goes by the stream.
FactorRule factor_rule_for(Index channels, Index stream) {
  const Index size = 1 + (stream + 2) % 3;
  const auto solver = static_cast<RowSolver>((stream + channels) % 3);
  const double added = solver == RowSolver::mean_field ? 1 : 0;
  const Table gram(size, size, [](Index i, Index j) { return (i == j) + 0.25; });
  // By Sherman and Morrison.
  const double diagonal = 1 + added, whole = diagonal + 0.25 * static_cast<double>(size);
  const Table inverse(size, size,
                      [&](Index i, Index j) { return ((i == j) - 0.25 / whole) / diagonal; });
  const ScoreRule other = rule_for(channels, arithmetic_of(stream));
  return {.sources = size,
          .arithmetic = arithmetic_of(stream),
          .centre = std::vector(channels, 100.125),
          .weights = normal(size, channels, 2).values,
          .bias = std::vector(size, 0.5),
          .typical = std::vector(size, 0.75),
          .solver = solver,
          .gram = gram.values,
          .inverse = inverse.values,
          .log_determinant = -std::log(whole * std::pow(diagonal, size - 1)),
          .signatures = normal(size, channels, 3).values,
          .offsets = normal(1, channels, 4).values,
          .units = std::vector(channels, 0.5),
          .blame = other.blame_scale,
          .fixed = other.fixed};
}

class Run {
 public:
  Run(Backend& backend, std::span<const Stream> streams) : backend_(backend), streams_(streams) {
    for (Index s = 0; s < std::ssize(streams); ++s) {
      const Index skipped = streams[s].rows() / 7;
      rows_.push_back({s, {skipped, streams[s].rows() - skipped}});
      rules_.push_back(rule_for(streams[s].channels(), arithmetic_of(s)));
    }
  }

  Answers all() {
    eigen(moments("moments", rows_));
    const std::vector<Rows> samples = sample(rows_);
    moments("sample", samples);
    // The matrices are gone before their streams are used.
    const std::vector<Rows> added = add(gather("gathered rows", rows_));
    moments("added", added);
    gather("a sample's sample", sample(samples));
    gather("an added stream's sample", sample(added));
    gather("added rows", added);
    project();
    score();
    quantiles();
    marginals();
    factor();
    return answers_;
  }

 private:
  std::vector<double>& answer(const std::string& what, std::size_t stream) {
    return answers_[what + " of stream " + std::to_string(stream)];
  }

  std::vector<Moments> moments(const std::string& name, std::span<const Rows> wanted) {
    std::vector<MomentsJob> jobs;
    for (const Rows& rows : wanted) jobs.push_back({rows, arithmetic_of(std::ssize(jobs))});
    std::vector<Moments> found = backend_.moments(jobs);
    for (std::size_t s = 0; s < found.size(); ++s) {
      answer(name + ": count", s) = {static_cast<double>(found[s].count)};
      answer(name + ": mean", s) = found[s].mean;
      answer(name + ": scatter", s) = found[s].scatter;
    }
    return found;
  }

  void eigen(std::span<const Moments> moments) {
    std::vector<EigenJob> jobs;
    for (const Moments& of : moments) {
      jobs.push_back({of.scatter.data(), {}});
      for (Index c = 0; c < of.channels(); ++c) jobs.back().weights.push_back((c + 1) % 5 * 0.1);
    }
    const std::vector<Spectrum> spectra = backend_.eigen(jobs);
    for (std::size_t s = 0; s < spectra.size(); ++s) {
      const auto& [values, vectors] = spectra[s];
      answer("eigenvalues", s) = values;
      // The first row of the matrix that they rebuild does not depend on their signs.
      std::vector<double>& rebuilt = answer("eigenvectors", s);
      const std::size_t size = values.size();
      rebuilt.resize(size);
      for (std::size_t e = 0; e < size * size; ++e) {
        rebuilt[e % size] += values[e / size] * vectors[e / size * size] * vectors[e];
      }
    }
  }

  static std::vector<SampleJob> two_rows_in_five(std::span<const Rows> streams) {
    std::vector<SampleJob> jobs;
    for (const Rows& rows : streams) {
      jobs.push_back({rows.stream, {}});
      for (Index row = 0; row < rows.range.end(); ++row) {
        if (row % 5 < 2) jobs.back().rows.push_back(row);
      }
    }
    return jobs;
  }

  std::vector<Rows> sample(std::span<const Rows> streams) {
    const std::vector<SampleJob> jobs = two_rows_in_five(streams);
    std::vector<Rows> samples;
    for (const Index stream : backend_.sample(jobs)) {
      samples.push_back({stream, {0, std::ssize(jobs[samples.size()].rows)}});
    }
    return samples;
  }

  std::vector<Matrix> gather(const std::string& name, std::span<const Rows> streams) {
    std::vector<Matrix> found = backend_.gather(two_rows_in_five(streams));
    for (std::size_t s = 0; s < found.size(); ++s) answer(name, s) = to_vector(found[s].values);
    return found;
  }

  std::vector<Rows> add(std::span<const Matrix> matrices) {
    std::vector<Rows> added;
    for (const Index stream : backend_.add(matrices)) {
      added.push_back({stream, {0, matrices[added.size()].rows}});
    }
    return added;
  }

  void project() {
    std::vector<Values> outputs;
    std::vector<ProjectJob> jobs;
    for (const Rows& rows : rows_) {
      const Projection& projection = rules_[rows.stream].whitening;
      outputs.emplace_back(streams_[rows.stream].precision(),
                           rows.range.count * projection.outputs);
      jobs.push_back({rows, &projection, outputs.back().data()});
    }
    backend_.project(jobs);
    for (std::size_t s = 0; s < jobs.size(); ++s) answer("components", s) = to_vector(outputs[s]);
  }

  void score() {
    struct Outputs {
      std::array<Values, statistic_count> statistics;
      Array<std::uint8_t> alarm;
      Array<std::int32_t> top_channel;
    };
    std::vector<Outputs> outputs;
    std::vector<ScoreJob> jobs;
    for (const Rows& rows : rows_) {
      const Index count = rows.range.count;
      Outputs out{{}, Array<std::uint8_t>(count), Array<std::int32_t>(count)};
      jobs.push_back({rows, &rules_[rows.stream], {}, out.alarm.data(), out.top_channel.data()});
      for (int k = 0; k < statistic_count; ++k) {
        out.statistics[k] = Values(streams_[rows.stream].precision(), count);
        jobs.back().statistics[k] = out.statistics[k].data();
      }
      outputs.push_back(out);
    }
    backend_.score(jobs);
    for (std::size_t s = 0; s < jobs.size(); ++s) {
      const auto& [statistics, alarm, top_channel] = outputs[s];
      for (int k = 0; k < statistic_count; ++k) {
        answer("statistic " + std::to_string(k), s) = to_vector(statistics[k]);
      }
      answer("alarms", s).assign(alarm.begin(), alarm.end());
      answer("top channels", s).assign(top_channel.begin(), top_channel.end());
    }
  }

  void quantiles() {
    std::vector<QuantileJob> jobs;
    for (const Rows& rows : rows_) {
      const RowRange all{0, rows.range.count};
      const RowRange middle{all.count / 3, all.count / 2};
      const RowRange last{all.count - 1, 1};
      jobs.push_back(
          {rows, &rules_[rows.stream], {{all, 0.99}, {middle, 0.9}, {all, 0}, {last, 1}, {{}, 1}}});
    }
    const auto found = backend_.quantiles(jobs);
    for (std::size_t s = 0; s < jobs.size(); ++s) {
      std::vector<double>& flat = answer("quantiles", s);
      for (const PerStatistic& each : found[s]) flat.insert(flat.end(), each.begin(), each.end());
    }
  }

  void marginals() {
    std::vector<MarginalsJob> jobs;
    for (const Rows& rows : rows_) jobs.push_back({rows});
    const std::vector<Marginals> found = backend_.marginals(jobs);
    for (std::size_t s = 0; s < found.size(); ++s) {
      answer("marginal count", s) = {static_cast<double>(found[s].count)};
      answer("marginal means", s) = found[s].mean;
      answer("marginal scatters", s) = found[s].scatter;
      answer("least values", s) = found[s].least;
    }
  }

  void factor() {
    std::vector<FactorRule> rules(rows_.size());
    std::vector<std::vector<RowFit>> fits(rows_.size());
    std::vector<Values> residuals;
    std::vector<FactorJob> jobs;
    for (const Rows& rows : rows_) {
      const Index s = rows.stream, count = rows.range.count, channels = streams_[s].channels();
      rules[s] = factor_rule_for(channels, s);
      fits[s].resize(count);
      std::vector<double>& sources = answer("sources", s);
      sources.resize(count * rules[s].sources);
      residuals.emplace_back(streams_[s].precision(), count * channels);
      jobs.push_back({rows, &rules[s], true, sources.data(), fits[s].data(), residuals[s].data()});
    }
    const std::vector<FactorSums> sums = backend_.factor(jobs);
    for (std::size_t s = 0; s < sums.size(); ++s) {
      answer("solved rows", s) = {static_cast<double>(sums[s].count), sums[s].penalty};
      answer("source products", s) = sums[s].products;
      answer("source products", s)
          .insert(answer("source products", s).end(), sums[s].sources.begin(),
                  sums[s].sources.end());
      answer("source covariances", s) = sums[s].covariances;
      answer("cross products", s) = sums[s].cross;
      answer("residuals", s) = to_vector(residuals[s]);
      for (const RowFit& fit : fits[s]) {
        answer("squared residuals", s).push_back(fit.squares + fit.penalty);
        answer("worst channels", s).push_back(fit.worst_channel + 0.5 * fit.fixed_moved);
      }
    }
  }

  Backend& backend_;
  std::span<const Stream> streams_;
  std::vector<Rows> rows_;
  std::vector<ScoreRule> rules_;
  Answers answers_;
};

}  // namespace

Answers every_step(Device& device, std::span<const Stream> streams) {
  return Run(*device.open(streams), streams).all();
}

Answers every_step_on_cpu(std::span<const Stream> streams) {
  return Run(*cpu::open(streams), streams).all();
}

testing::AssertionResult agree(const Answers& got, const Answers& right, double tolerance) {
  for (const auto& [name, expected] : right) {
    const std::vector<double>& values = got.at(name);
    if (values.size() != expected.size())
      return testing::AssertionFailure() << "length of " << name;
    double largest = 0;
    for (const double value : expected) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(expected[i]) ? std::abs(values[i] - expected[i]) <= tolerance * largest
                                     : !std::isfinite(values[i])) {
        continue;
      }
      return testing::AssertionFailure()
             << name << ", entry " << i << ": " << values[i] << " instead of " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace eigenwatch::test
