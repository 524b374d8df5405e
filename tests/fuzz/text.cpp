#include "fuzz/input.hpp"
#include "io/text/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace eigenwatch;
  fuzz::Bytes bytes(data, size);
  const io::ReadOptions options = fuzz::take_options(bytes);
  return fuzz::tolerate_refusal(
      [&] { fuzz::consume(io::read_text(fuzz::as_file(bytes), options)); });
}
