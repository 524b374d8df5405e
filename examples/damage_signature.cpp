// Twelve strain gauges follow temperature and load. A crack near gauges 7 and 8 opens now and then,
// fifty times weaker than either. The leading principal components take the bulk of temperature
// and load, but gusts and the lag of the deck's heat remain among the minor ones, as strong as the
// crack, so PCA leaves the three mixed. ICA on the minor components alone parts them.
#include <algorithm>
#include <array>
#include <cmath>
#include <eigenwatch/eigenwatch.hpp>
#include <iostream>
#include <random>

namespace {

using eigenwatch::Index;

constexpr Index rows = 20'000;
constexpr Index gauges = 12;
constexpr Index leading = 2;

struct Record {
  std::vector<double> strain;  // Rows by gauges.
  std::vector<double> crack;   // The truth, which no method sees.
};

Record simulate() {
  using Pattern = std::array<double, gauges>;
  constexpr Pattern of_temperature{9, 10, 11, 10, 9, 10, 11, 10, 9, 10, 11, 10};
  constexpr Pattern of_load{-11, -9, -7, -5, -3, -1, 1, 3, 5, 7, 9, 11};
  constexpr Pattern of_heat_lag{0, 0, 0, 0.1, 0, -0.1, -0.1, 0.2, 0, 0, 0, 0};
  constexpr Pattern of_gusts{0, 0.1, 0, 0, -0.1, 0, 0, 0, 0.2, -0.1, 0, 0};
  constexpr Pattern of_crack{0, 0, 0, 0, 0, 0, 0, 0.2, 0.2, 0, 0, 0};

  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution one_in_twenty(0.05);
  Record record;
  for (Index row = 0; row < rows; ++row) {
    const double day = 0.2618 * static_cast<double>(row);  // A row an hour, in radians.
    const double load = normal(random);
    const double gust = normal(random) * std::abs(normal(random));
    const double crack = record.crack.emplace_back(one_in_twenty(random) ? 4 : 0);
    for (Index g = 0; g < gauges; ++g) {
      record.strain.push_back(
          1.4 * (of_temperature[g] * std::sin(day) + of_heat_lag[g] * std::cos(day)) +
          of_load[g] * load + of_gusts[g] * gust + of_crack[g] * crack + 0.02 * normal(random));
    }
  }
  return record;
}

struct Match {
  Index column = 0;
  double correlation = 0;
};

/// The column that follows the truth most closely. The columns have a mean of zero.
Match best_match(const eigenwatch::Matrix& components, const std::vector<double>& truth) {
  double mean = 0, spread = 0;
  for (const double value : truth) mean += value / rows;
  for (const double value : truth) spread += (value - mean) * (value - mean);
  Match best;
  for (Index column = 0; column < components.columns; ++column) {
    double product = 0, square = 0;
    for (Index row = 0; row < rows; ++row) {
      product += components(row, column) * truth[row];
      square += components(row, column) * components(row, column);
    }
    const double correlation = std::abs(product) / std::sqrt(square * spread);
    if (correlation > best.correlation) best = {column, correlation};
  }
  return best;
}

}  // namespace

int main() try {
  const Record record = simulate();
  const eigenwatch::View strain = eigenwatch::row_major(record.strain.data(), rows, gauges);
  const eigenwatch::Engine engine;

  const auto pca = engine.pca(strain, {.components = gauges})[0].value();
  const Match by_pca = best_match(engine.transform(pca, strain)[0].value(), record.crack);

  const auto ica = engine.fastica(strain, {.minor_only = true, .leading = leading})[0].value();
  const Match by_ica = best_match(engine.transform(ica, strain)[0].value(), record.crack);

  // A source's column of the mixing matrix is its signature: what it does to each gauge, less the
  // part that temperature and load could imitate.
  std::array<double, gauges> signature{};
  double elsewhere = 0;
  for (Index g = 0; g < gauges; ++g) {
    signature[g] = ica.mixing[g * ica.n_components + by_ica.column];
    if (g != 7 && g != 8) elsewhere = std::max(elsewhere, std::abs(signature[g]));
  }
  const bool located = std::min(signature[7], signature[8]) > elsewhere;

  std::cout.precision(3);
  std::cout << "Correlation with the crack: " << by_pca.correlation
            << " for the best principal component, " << by_ica.correlation << " for the best of "
            << ica.n_identifiable() << " identifiable sources.\nIts signature:";
  for (const double weight : signature) std::cout << ' ' << weight;
  std::cout << '\n';
  const bool separated = by_ica.correlation > 0.98 && ica.identifiable(by_ica.column);
  return separated && located && by_pca.correlation < 0.85 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
