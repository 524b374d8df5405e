// What the tests of the scheduler share.
#pragma once

#include "support/on_device.hpp"

namespace eigenwatch::test {

/// The same rows behind a source, which calls `before_read` for each read.
inline Stream watched(const Stream& stream, const std::function<void(RowRange)>& before_read) {
  struct Source : RowSource {
    Source(Stream stream, std::function<void(RowRange)> before_read)
        : stream(std::move(stream)), before_read(std::move(before_read)) {}
    Index rows() const override { return stream.rows(); }
    Index channels() const override { return stream.channels(); }
    Precision precision() const override { return stream.precision(); }
    void read(RowRange range, void* destination) const override {
      before_read(range);
      stream.read(range, destination);
    }
    Stream stream;
    std::function<void(RowRange)> before_read;
  };
  return Stream(std::make_shared<Source>(stream, before_read));
}

/// Whether two models agree to rounding, limits and sources included.
inline testing::AssertionResult same_model(const Result<Model>& result, const Model& right,
                                           double tolerance = 1e-8) {
  if (!result.ok()) return testing::AssertionFailure() << result.message();
  const auto numbers = [](const Model& model) {
    std::vector<double> all{static_cast<double>(model.pca.rows), model.limit};
    for (const auto& statistic : model.statistic_limits) all.push_back(statistic.limit);
    for (const auto* more : {&model.pca.mean, &model.pca.eigenvalues, &model.ica.unmixing}) {
      all.insert(all.end(), more->begin(), more->end());
    }
    return all;
  };
  return near(numbers(result.value()), numbers(right), tolerance, tolerance);
}

inline testing::AssertionResult same_scores(const Result<Scores>& result, const Scores& right) {
  if (!result.ok()) return testing::AssertionFailure() << result.message();
  const auto numbers = [](const Scores& scores) {
    std::vector<double> all = to_vector(scores.score);
    for (const auto& statistic : scores.statistics) {
      std::ranges::copy(to_vector(statistic.values), std::back_inserter(all));
    }
    all.insert(all.end(), scores.alarm.begin(), scores.alarm.end());
    all.insert(all.end(), scores.top_channel.begin(), scores.top_channel.end());
    return all;
  };
  return near(numbers(result.value()), numbers(right), 1e-8, 1e-8);
}

}  // namespace eigenwatch::test
