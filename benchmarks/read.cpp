// Reads a file into memory as the command would, and prints the seconds that this took, and the sum
// of its values. benchmarks/readers.py runs it beside other readers.
#include <fmt/core.h>

#include <chrono>

#include "core/precision.hpp"
#include "io/recording.hpp"

int main(int count, char** arguments) try {
  using namespace eigenwatch;
  if (count != 2) throw std::invalid_argument("usage: eigenwatch_read FILE");
  const auto read = [&] { return io::read_file(arguments[1]).stream.in_memory(); };
  read();  // The peers, too, have loaded their libraries and started their threads.

  const auto start = std::chrono::steady_clock::now();
  const Stream stream = read();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

  double sum = 0;
  with_type(stream.precision(), [&]<class T>(T) {
    const T* const values = static_cast<const T*>(stream.view()->data);
    for (Index i = 0; i < stream.rows() * stream.channels(); ++i) sum += values[i];
  });
  fmt::print("{} {}\n", taken.count(), sum);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
