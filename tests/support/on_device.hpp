// The fixture that runs one test on each device: the CPU, and CUDA (real or emulated).
#pragma once

#include <gmock/gmock.h>

#include "eigenwatch/engine.hpp"
#include "support/table.hpp"

namespace eigenwatch::test {

inline constexpr Precision both_precisions[] = {Precision::float32, Precision::float64};

/// "cpu" and "cuda", or the one that EIGENWATCH_TEST_DEVICE names.
std::vector<std::string> devices_under_test();

/// Skips where the device is absent, or fails if EIGENWATCH_REQUIRE_CUDA is set.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  const Engine& engine() const { return *engine_; }
  Pca pca(const Stream& stream, const PcaOptions& options = {}) const;
  Model fit(const Stream& stream, const FitOptions& options = {}) const;
  Scores score(const Model& model, const Stream& stream) const;

 private:
  const Engine* engine_ = nullptr;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define EIGENWATCH_ON_EACH_DEVICE(Suite)                                       \
  using Suite = OnDevice;                                                      \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(devices_under_test()), \
                           [](const auto& device) { return device.param; })
// NOLINTEND(bugprone-macro-parentheses)

double alarm_share(const Scores& scores);
/// Of the alarms.
double share_naming(const Scores& scores, Index channel);
std::vector<double> to_vector(const Values& values);

inline auto between(double low, double high) {
  return testing::AllOf(testing::Ge(low), testing::Le(high));
}

/// Whether the two have one length and differ nowhere by more than `absolute` + `relative` *
/// |right|.
testing::AssertionResult near(const std::vector<double>& got, const std::vector<double>& right,
                              double absolute, double relative = 0);

}  // namespace eigenwatch::test
