// A fuzzing build ignores the checksum, so that altered models get past it.
#include "eigenwatch/engine.hpp"
#include "eigenwatch/model_file.hpp"
#include "fuzz/input.hpp"
#include "io/model_bytes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace eigenwatch;
  static const Engine engine({.device = "cpu", .threads = 1});
  return fuzz::tolerate_refusal([&] {
    const Model model = load(fuzz::as_file({data, size}));
    io::model_bytes(model);

    // A model that opens must be safe to use.
    const Framing& framing = model.options.framing;
    const Index channels = std::ssize(unframed(model.channels, framing).names);
    const Index rows = 8 * samples_per_row(framing);
    if (rows * channels > 1 << 16) return;
    std::vector<double> values(rows * channels);
    for (Index i = 0; double& value : values) value = static_cast<double>(i++ * 7 % 11);
    const View samples = row_major(values.data(), rows, channels);
    engine.score(model, samples);
    engine.transform(model, samples);
  });
}
