// Four strain gauges follow one load. Today, gauge 2 reads slightly high.
#include <eigenwatch/eigenwatch.hpp>
#include <iostream>
#include <random>

std::vector<float> record(int rows, float bias_on_gauge_2) {
  static std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values;
  for (int row = 0; row < rows; ++row) {
    const float load = 10 * normal(random);
    for (int gauge = 0; gauge < 4; ++gauge) {
      values.push_back(load + 0.1F * normal(random) + (gauge == 2 ? bias_on_gauge_2 : 0));
    }
  }
  return values;
}

int main() try {
  const std::vector<float> healthy = record(5000, 0);
  const std::vector<float> today = record(100, 1);

  const eigenwatch::Engine engine;
  const auto fitted =
      engine.fit(eigenwatch::row_major(healthy.data(), 5000, 4), {.false_alarm_rate = 0.01});
  eigenwatch::save(fitted[0].value(), "pier.safetensors", eigenwatch::IfExists::overwrite);

  const eigenwatch::Model model = eigenwatch::load("pier.safetensors");
  const auto scored = engine.score(model, eigenwatch::row_major(today.data(), 100, 4));
  int named = 0;
  for (const int channel : scored[0].value().top_channel) named += channel == 2 ? 1 : 0;
  std::cout << named << " of 100 rows alarm and name gauge 2\n";
  return named >= 99 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
