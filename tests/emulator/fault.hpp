#pragma once

#include <cstdio>
#include <cstdlib>

namespace eigenwatch::emulator {

/// Ends the program over a mistake for which a real device has no error code, only wrong answers
/// or a hang. Takes a printf format.
template <class... Values>
[[noreturn]] void fault(const char* format, Values... values) {
  std::fputs("CUDA emulator: ", stderr);
  std::fprintf(stderr, format, values...);
  std::fputc('\n', stderr);
  std::abort();
}

}  // namespace eigenwatch::emulator
