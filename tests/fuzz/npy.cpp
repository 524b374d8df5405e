#include "io/arrays/npy.hpp"

#include "fuzz/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace eigenwatch;
  fuzz::Bytes bytes(data, size);
  const io::ReadOptions options = fuzz::take_options(bytes);
  return fuzz::tolerate_refusal([&] {
    const io::NpyArray array(fuzz::as_file(bytes), options.growing ? 0 : options.memory);
    fuzz::consume(array.read(array.streams() - 1, options));
  });
}
