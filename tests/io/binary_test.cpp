// Model files and .npy arrays.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "eigenwatch/model_file.hpp"
#include "io/arrays/npy.hpp"
#include "io/model_bytes.hpp"
#include "io/safetensors.hpp"
#include "io/scratch.hpp"

namespace eigenwatch::io {
namespace {

using testing::AllOf;
using testing::HasSubstr;

template <Real T>
Matrix sample_of(const std::vector<T>& values) {
  Matrix sample = Matrix::uninitialised(precision_of<T>, std::ssize(values) / 3, 3);
  std::ranges::copy(values, static_cast<T*>(sample.values.data()));
  return sample;
}

/// No field has its default.
Model example_model() {
  return {.name = "pier 3",
          .channels = {{"strain", "tilt \xB0", "dead"}, true, 5},
          .options = {.method = Method::ica,
                      .components = 1,
                      .scale = false,
                      .false_alarm_rate = 0.02,
                      .limits = LimitRule::textbook,
                      .contrast = Contrast::cube,
                      .form = IcaForm::deflation,
                      .tolerance = 1e-7,
                      .max_iterations = 31,
                      .seed = 18446744073709551615U},
          .pca = {.rows = 5'000'000'000,
                  .gap_rows = 7,
                  .mean = {0.1, -2e-300, 14.62},
                  .scale = {1.0 / 3, 2, 1},
                  .eigenvalues = {1.5, 0.5},
                  .components = {0.6, 0.8, 0, 0.8, -0.6, 0},
                  .n_components = 1,
                  .column_order = {0},
                  .constant_channels = {{2, 14.62, 1e-6}},
                  .eigenvalue_floor = 1e-7,
                  .input_precision = Precision::float32},
          .ica = {.mean = {0.1, -2e-300, 14.62},
                  .unmixing = {1, 2, 0, 3, 4, 0},
                  .mixing = {5, 6, 7, 8, 0, 0},
                  .n_components = 2,
                  .identified = {0},
                  .iterations = 17,
                  .change = 3e-8,
                  .converged = true},
          .charts = {.dominant = {1}, .rotation = {0, 1, 1, 0}, .variances = {1.25, 0.75}},
          .limit = 9.210340371976182,
          .statistic_limits = {{"i2", 6.63}, {"spe", 3.3}, {"ie2", 6.64}},
          .history = {.blocks = {{40.5, {1, 2, 3}, {9, 1, 0, 8, 0, 0}, 2},
                                 {60, {4, 5, 6}, {7, 2, 0, 6, 0, 0}, 1}},
                      .sample = sample_of<float>({1, 2, 3, 4, 5, 6, 7, 8, 9}),
                      .alarm_evidence = 2.5},
          .annotations = {{"site", "north \"pier\"\n"}, {"", ""}}};
}

class ModelFile : public ScratchTest {
 protected:
  std::string refusal_to_load(std::string_view bytes) const {
    return refusal_of([&] { load(write("bad.safetensors", bytes)); });
  }

  Archive example_archive() const { return unpack(write("example", model_bytes(example_model()))); }
};

RC_GTEST_FIXTURE_PROP(ModelFile, RoundTripsExactly,
                      (const std::string& name, const std::string& channel, double mean,
                       const std::map<std::string, std::string>& annotations)) {
  Model model = example_model();
  model.name = name;
  model.channels.names[0] = channel;
  model.pca.mean[0] = mean;
  model.annotations = annotations;
  model.history.sample = sample_of(std::vector<double>(9, mean));
  model.options.centre = name.size() % 2 == 0;
  model.options.components.reset();
  model.options.variance = 1 / (2 + std::abs(mean));
  save(model, folder / "model");
  RC_ASSERT(load(folder / "model") == model);
}

TEST_F(ModelFile, KeepsEveryFieldAndLongAnnotations) {
  Model model = example_model();
  model.annotations["log"] = std::string(1 << 20, 'x');
  save(model, folder / "model");
  EXPECT_TRUE(load(folder / "model") == model);
}

TEST_F(ModelFile, CutOffAnywhereIsRefusedByName) {
  const std::string bytes = model_bytes(example_model());
  for (std::size_t size = 0; size < bytes.size(); size += 7) {
    ASSERT_THAT(refusal_to_load(bytes.substr(0, size)),
                AllOf(HasSubstr("bad.safetensors"), HasSubstr("damaged")));
  }
  EXPECT_THAT(refusal_to_load(bytes + "x"), HasSubstr("longer than its header"));
}

TEST_F(ModelFile, WithAnyByteChangedIsRefusedByName) {
  const std::string bytes = model_bytes(example_model());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    ASSERT_THAT(refusal_to_load(damaged), HasSubstr("bad.safetensors")) << "byte " << at;
  }
}

TEST_F(ModelFile, FromANewerReleaseSaysSo) {
  std::string bytes = model_bytes(example_model());
  const std::string version = R"("format_version":")";
  bytes[bytes.find(version) + version.size()] = '2';
  EXPECT_THAT(refusal_to_load(bytes), HasSubstr("newer release (format version 2)"));

  Archive archive = example_archive();
  archive.facts["options.from_the_future"] = "2";
  EXPECT_THAT(refusal_to_load(pack(archive)), HasSubstr("newer release (it holds"));
  archive.facts["options.method"] = "telepathy";
  EXPECT_THAT(refusal_to_load(pack(archive)), HasSubstr("newer release (options.method"));
}

TEST_F(ModelFile, WithAFieldMissingOrMisshapenIsRefused) {
  Archive archive = example_archive();
  archive.tensors["history.means"].bytes.remove_suffix(sizeof(double));
  EXPECT_THAT(refusal_to_load(pack(archive)), HasSubstr("\"history.means\" has the wrong"));
  archive.facts.erase("options.seed");
  EXPECT_THAT(refusal_to_load(pack(archive)), HasSubstr("it lacks \"options.seed\""));
}

TEST_F(ModelFile, WhosePartsDisagreeIsRefused) {
  Model model = example_model();
  model.pca.components.pop_back();
  EXPECT_THAT(refusal_to_load(model_bytes(model)), HasSubstr("invalid components"));
}

TEST_F(ModelFile, IsWrittenByExactlyOneOfManyRivals) {
  std::atomic<int> winners = 0;
  {
    std::vector<std::jthread> rivals(8);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([&] {
        winners += refusal_of([&] { save(example_model(), folder / "model"); }) == "(no error)";
      });
    }
  }
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(count_entries(folder), 1);

  Model renamed = example_model();
  renamed.name = "pier 4";
  save(renamed, folder / "model", IfExists::overwrite);
  EXPECT_EQ(load(folder / "model").name, "pier 4");
}

class Npy : public ScratchTest {
 protected:
  /// The values count up from 0 in the order of the file.
  std::filesystem::path write_array(const std::string& shape, Index count,
                                    bool fortran = false) const {
    const std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': {}, 'shape': ({}), }}\n",
                    fortran ? "True" : "False", shape);
    std::string bytes = std::string(npy_magic) + '\1' + '\0' + char(header.size()) + '\0' + header;
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    bytes.append(reinterpret_cast<const char*>(values.data()), count * sizeof(float));
    return write("array.npy", bytes);
  }
};

RC_GTEST_FIXTURE_PROP(Npy, GivesAnyRowsInAnyOrderOfStorage,
                      (bool fortran, bool transpose, bool kept)) {
  const auto pick = [](Index low, Index end) {
    return *rc::gen::resize(100, rc::gen::inRange(low, end));
  };
  // One long axis makes the reader cut its tiles and skip what it does not need.
  std::array<Index, 3> shape{pick(1, 9), pick(1, 9), pick(1, 9)};
  shape[pick(0, 3)] = pick(1, 4000);
  const auto [streams, height, width] = shape;
  const NpyArray array(
      write_array(fmt::format("{}", fmt::join(shape, ", ")), streams * height * width, fortran),
      kept ? Index{1} << 30 : 0);

  const Index stream = pick(0, streams);
  const Index first = pick(0, transpose ? width : height);
  const Index end = pick(first, transpose ? width : height) + 1;
  std::vector<double> expected;
  for (Index row = first; row < end; ++row) {
    for (Index channel = 0; channel < (transpose ? height : width); ++channel) {
      const auto [i, j] = transpose ? std::pair(channel, row) : std::pair(row, channel);
      expected.push_back(fortran ? stream + streams * (i + height * j)
                                 : (stream * height + i) * width + j);
    }
  }
  const Recording recording = array.read(stream, {.rows = {first, end}, .transpose = transpose});
  RC_ASSERT(recording.stream.precision() == Precision::float32);
  RC_ASSERT(values_of(recording.stream) == expected);
}

TEST_F(Npy, ThatClaimsMoreThanItHoldsIsRefused) {
  for (const char* shape : {"4, 3", "4611686018427387904, 4", "9999999999, 9999999999, 9"}) {
    EXPECT_THAT(refusal_of([&] { read_file(write_array(shape, 11)); }), HasSubstr("truncated"));
  }
}

TEST_F(Npy, ThatShrinksOrIsReplacedGivesAnError) {
  const std::filesystem::path file = write_array("100, 3", 300);
  const Stream stream = read_file(file).stream;
  std::filesystem::resize_file(file, 500);
  EXPECT_THAT(refusal_of([&] { values_of(stream); }), HasSubstr("array.npy: shrank"));
  std::filesystem::rename(write("other", std::string(2000, 'x')), file);
  EXPECT_THAT(refusal_of([&] { values_of(stream); }), HasSubstr("array.npy: was replaced"));
}

TEST_F(Npy, HoldsNoDescriptorBetweenReads) {
  const std::filesystem::path file = write_array("2, 2", 4);
  const auto open_before = count_entries("/proc/self/fd");
  const Stream stream = read_file(file).stream;
  EXPECT_THAT(values_of(stream), testing::ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(count_entries("/proc/self/fd"), open_before);
}

}  // namespace
}  // namespace eigenwatch::io
