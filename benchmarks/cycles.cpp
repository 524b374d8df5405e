// Times one decomposition of one table of raw values, for cycles.py, and writes what it found.
//
//   eigenwatch_cycles FILE 1xROWSxCHANNELS:PRECISION METHOD COMPONENTS DEVICE REPEATS
//
// It prints each call's seconds. Over FILE.found go the rows of the answer, in float64: the
// components, then for the methods with factors the noise.
#include <chrono>
#include <fstream>
#include <iostream>

#include "eigenwatch/eigenwatch.hpp"
#include "io/words.hpp"
#include "workload.hpp"

int main(int count, char** words) try {
  using namespace eigenwatch;
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto shape = benchmarks::Shape::parse(arguments.at(1));
  Values values(shape.precision, shape.rows * shape.channels);
  if (!std::ifstream(arguments[0], std::ios::binary)
           .read(static_cast<char*>(values.data()), shape.bytes())) {
    throw std::invalid_argument("the file is shorter than its shape");
  }
  const std::vector<Stream> fleet = benchmarks::streams_in(values.data(), shape, Memory::host);
  const std::optional<Method> method = io::meaning_of<Method>(arguments.at(2));
  if (!method) throw std::invalid_argument("there is no such method");
  const Index components = std::stol(arguments.at(3));
  const Engine engine({.device = arguments.at(4)});

  const auto decompose = [&] {
    if (method == Method::pca)
      return engine.pca(fleet, {.components = components, .scale = false})[0].value().components;
    Factors factors =
        engine.factorise(fleet, {.method = *method, .components = components})[0].value();
    factors.signatures.insert(factors.signatures.end(), factors.noise.begin(), factors.noise.end());
    return factors.signatures;
  };
  std::vector<double> found = decompose();  // Warms threads and scratch memory.
  for (int repeat = std::stoi(arguments.at(5)); repeat > 0; --repeat) {
    const auto start = std::chrono::steady_clock::now();
    found = decompose();
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
              << '\n';
  }
  std::ofstream(arguments[0] + ".found", std::ios::binary)
      .write(reinterpret_cast<const char*>(found.data()),
             std::ssize(found) * Index{sizeof(double)});
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
