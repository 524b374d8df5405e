// The engine's promises: isolation, channels by name, misuse, threads and repeatable bits.
#include <cmath>
#include <future>

#include "eigenwatch/devices.hpp"
#include "support/on_device.hpp"

namespace eigenwatch::test {
namespace {

using testing::HasSubstr;

EIGENWATCH_ON_EACH_DEVICE(Promises);

struct BrokenSource : RowSource {
  Index rows() const override { return 500; }
  Index channels() const override { return 3; }
  Precision precision() const override { return Precision::float32; }
  void read(RowRange /*range*/, void* /*destination*/) const override {
    throw std::runtime_error("the cable is cut");
  }
};

TEST_P(Promises, ABadStreamGetsAStatusAndTheOthersFinish) {
  const Stream good = sensors(300, 4, 1).stream();
  const auto filled = [](double value) {
    return Table(50, 3, [&](Index, Index) { return value; }).stream();
  };
  const std::vector<Stream> fleet{good,
                                  Table(0, 3).stream(),
                                  sensors(5, 100, 2).stream(),
                                  filled(7),
                                  filled(NAN),
                                  Table(10, 0).stream(),
                                  Table(2, max_channels + 1).stream(),
                                  Table(50, 2, [](Index r, Index) { return r * 1e200; }).stream(),
                                  Stream(std::make_shared<BrokenSource>()),
                                  good};
  const Results<Model> models = engine().fit(fleet);
  const auto expect_failure = [&](int s, Status status, const char* words) {
    EXPECT_EQ(models[s].status(), status) << s;
    EXPECT_THAT(models[s].message(), HasSubstr(words));
    EXPECT_THROW(models[s].value(), Error);
  };
  expect_failure(1, Status::too_few_rows, "there are 0");
  expect_failure(2, Status::too_few_rows, "at least 10 complete rows");
  expect_failure(3, Status::no_variation, "constant");
  expect_failure(4, Status::too_few_rows, "50 of the 50 rows have a gap");
  expect_failure(5, Status::bad_input, "no channels");
  expect_failure(6, Status::bad_input, "the limit is 262144");
  expect_failure(7, Status::numerical_error, "do not fit in float64");
  expect_failure(8, Status::bad_input, "the cable is cut");
  EXPECT_NEAR(models[0].value().limit, fit(good).limit, 1e-9);
  EXPECT_NEAR(models[9].value().limit, fit(good).limit, 1e-9);

  const Results<Scores> scores = engine().score(models, fleet);
  EXPECT_EQ(scores[3].status(), Status::no_variation);
  EXPECT_EQ(scores[9].value().score.size(), 300);
}

TEST_P(Promises, TheStatedLeastRowCountIsEnough) {
  for (const auto& [rows, channels] : {std::pair{10, 1}, {10, 4}, {10, 6}, {10, 300}}) {
    const Stream stream = sensors(rows, channels, 3).stream();
    EXPECT_NO_THROW(validate(fit(stream)));
    EXPECT_EQ(engine().fit(stream.slice({0, rows - 1}))[0].status(), Status::too_few_rows);
  }
}

TEST_P(Promises, EmptyInputsGiveEmptyResults) {
  EXPECT_TRUE(engine().fit(std::vector<Stream>{}).empty());
  const Stream stream = sensors(100, 3, 4).stream();
  const Model model = fit(stream);
  EXPECT_EQ(score(model, stream.slice({0, 0})).score.size(), 0);
  EXPECT_EQ(engine().transform(model, stream.slice({0, 0}))[0].value().rows, 0);
}

TEST_P(Promises, ChannelsMeetByNameOrElseByPosition) {
  const Stream plain = sensors(300, 4, 5).stream();
  const Stream named = plain.with_channel_names({"a", "b", "c", "d"});
  const Model model = fit(named.select({0, 1, 3}));
  const std::vector<double> right = to_vector(score(model, named.select({0, 1, 3})).score);
  EXPECT_EQ(to_vector(score(model, named.select({3, 2, 1, 0})).score), right);
  EXPECT_EQ(to_vector(score(model, plain.select({0, 1, 3})).score), right);

  const Results<Scores> refused = engine().score(model, {named.select({0, 2}), plain});
  EXPECT_THAT(refused[0].message(), HasSubstr("not here: \"b\", \"d\""));
  EXPECT_THAT(refused[1].message(), HasSubstr("the model has 3 channels and this stream has 4"));

  // Column numbers carry over to an input of the same width, and to no other.
  const Model by_number = fit(plain.select({0, 1, 3}));
  EXPECT_EQ(to_vector(score(by_number, plain).score), right);
  EXPECT_EQ(engine().score(by_number, sensors(9, 5, 6).stream())[0].status(),
            Status::wrong_channels);
}

TEST_P(Promises, MisuseThrows) {
  const Stream stream = sensors(100, 3, 7).stream();
  EXPECT_THROW(engine().fit(stream, {.false_alarm_rate = 1}), std::invalid_argument);
  EXPECT_THROW(engine().pca(stream, {.components = 0}), std::invalid_argument);
  EXPECT_THROW(engine().pca(stream, {.components = 1, .variance = 0.5}), std::invalid_argument);
  EXPECT_THROW(engine().score(ModelRefs{}, stream), std::invalid_argument);
  EXPECT_THROW(stream.slice({90, 11}), std::invalid_argument);
  EXPECT_THROW(stream.with_channel_names({"a", "b", "a"}), std::invalid_argument);
  EXPECT_THROW(Engine({.device = "cuda:x"}), std::invalid_argument);
  EXPECT_EQ(engine().pca(stream, {.components = 4})[0].status(), Status::wrong_channels);
  EXPECT_EQ(engine().score(Model{}, stream)[0].status(), Status::bad_input);
}

TEST_P(Promises, CallsFromSeveralThreadsRepeatTheirBits) {
  const std::vector<Stream> fleet{sensors(5000, 9, 8).stream(Precision::float32),
                                  sensors(400, 40, 9).stream()};
  const Results<Model> right = engine().fit(fleet);
  std::vector<std::future<Results<Model>>> calls(4);
  for (auto& call : calls)
    call = std::async(std::launch::async, [&] { return engine().fit(fleet); });
  for (auto& call : calls) {
    const Results<Model> got = call.get();
    for (std::size_t s = 0; s < fleet.size(); ++s) EXPECT_EQ(got[s].value(), right[s].value());
  }
}

TEST_P(Promises, TheDevicePassesItsSelfCheck) { EXPECT_NO_THROW(check_device(GetParam())); }

TEST(AutomaticDevice, KeepsASmallJobOnTheCpu) {
  EXPECT_EQ(Engine().fit(sensors(500, 8, 10).stream())[0].device, "cpu");
}

}  // namespace
}  // namespace eigenwatch::test
