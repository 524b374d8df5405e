#include "cli/digits.hpp"

#include <gtest/gtest.h>

#include <random>

namespace eigenwatch::test {
namespace {

template <Real T>
void expect_the_text_of_fmt() {
  const auto check = [](T value) {
    std::vector<char> text(cli::room_for_number);
    const std::string written(text.data(), cli::put_number(text.data(), value));
    EXPECT_EQ(written, fmt::to_string(value));
  };
  for (int power = -6; power < 9; ++power) {
    const auto edge = static_cast<T>(std::pow(10.0, power));
    for (const T towards : {T{0}, edge, 2 * edge}) check(std::nextafter(edge, towards));
  }
  for (const T value : {T{0}, -T{0}, std::numeric_limits<T>::max()}) check(value);

  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> power(-6, 9);
  for (int i = 0; i < 20'000 && !testing::Test::HasFailure(); ++i) {
    check(static_cast<T>(-std::pow(10.0, power(random))));
    check(static_cast<T>(static_cast<double>(random() % 100'000) / std::pow(10.0, i % 8)));
  }
}

TEST(Digits, AreTheShortestThatReadBackExactly) {
  expect_the_text_of_fmt<float>();
  expect_the_text_of_fmt<double>();
}

}  // namespace
}  // namespace eigenwatch::test
