#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace eigenwatch::reference {
namespace {

void rotate(double& x, double& y, double cosine, double sine) {
  const double old = x;
  x = cosine * old - sine * y;
  y = sine * old + cosine * y;
}

double score_quantile(const Pca& pca, const Table& data, double probability) {
  std::vector<double> scores(data.rows);
  for (Index r = 0; r < data.rows; ++r) scores[r] = pca.statistics(data, r, 1).score;
  return quantile(scores, probability);
}

}  // namespace

std::vector<double> mean(const Table& data) {
  std::vector<double> result(data.columns);
  for (Index c = 0; c < data.columns; ++c) {
    long double sum = 0;
    for (Index r = 0; r < data.rows; ++r) sum += data(r, c);
    result[c] = static_cast<double>(sum / data.rows);
  }
  return result;
}

Table covariance(const Table& data, const std::vector<double>& about) {
  Table result(data.columns, data.columns);
  for (Index r = 0; r < data.rows; ++r) {
    for (Index i = 0; i < data.columns; ++i) {
      const double share = (data(r, i) - about[i]) / static_cast<double>(data.rows - 1);
      for (Index j = 0; j < data.columns; ++j) result(i, j) += share * (data(r, j) - about[j]);
    }
  }
  return result;
}

Eigen jacobi(Table a) {
  const Index n = a.rows;
  Table v(n, n, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
  for (bool rotated = true; rotated;) {
    rotated = false;
    for (Index p = 0; p < n; ++p) {
      for (Index q = p + 1; q < n; ++q) {
        if (std::abs(a(p, q)) <= 1e-16 * (std::abs(a(p, p)) + std::abs(a(q, q)))) continue;
        const double angle = std::atan(2 * a(p, q) / (a(q, q) - a(p, p))) / 2;
        const double cosine = std::cos(angle), sine = std::sin(angle);
        for (Index k = 0; k < n; ++k) rotate(a(k, p), a(k, q), cosine, sine);
        for (Index k = 0; k < n; ++k) rotate(a(p, k), a(q, k), cosine, sine);
        for (Index k = 0; k < n; ++k) rotate(v(p, k), v(q, k), cosine, sine);
        a(p, q) = a(q, p) = 0;
        rotated = true;
      }
    }
  }
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index i, Index j) { return a(i, i) > a(j, j); });
  Eigen result{{}, Table(n, n, [&](Index k, Index c) { return v(order[k], c); })};
  for (const Index k : order) result.values.push_back(a(k, k));
  return result;
}

double quantile(std::vector<double> values, double probability) {
  std::ranges::sort(values);
  const double position = probability * static_cast<double>(values.size() - 1);
  const double low = values[static_cast<Index>(std::floor(position))];
  const double high = values[static_cast<Index>(std::ceil(position))];
  return low + (high - low) * (position - std::floor(position));
}

Pca::Pca(const Table& data, bool scaled, bool centred)
    : mean(reference::mean(data)), scale(data.columns, 1.0) {
  Table moments = covariance(data, mean);
  for (Index c = 0; c < data.columns && scaled; ++c) scale[c] = std::sqrt(moments(c, c));
  if (!centred) {
    mean.assign(data.columns, 0.0);
    moments = covariance(data, mean);
  }
  eigen = jacobi({data.columns, data.columns,
                  [&](Index i, Index j) { return moments(i, j) / scale[i] / scale[j]; }});
}

Index Pca::above_mean() const {
  const auto& values = eigen.values;
  const double average =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  return std::max<Index>(
      1, std::ranges::count_if(values, [&](double value) { return value > average; }));
}

std::vector<double> Pca::components(const Table& data, Index row) const {
  std::vector<double> t(data.columns);
  for (Index c = 0; c < data.columns; ++c) {
    const double x = (data(row, c) - mean[c]) / scale[c];
    for (Index k = 0; k < data.columns; ++k) t[k] += eigen.vectors(k, c) * x;
  }
  return t;
}

Statistics Pca::statistics(const Table& data, Index row, Index kept) const {
  const std::vector<double> t = components(data, row);
  Statistics result;
  for (Index k = 0; k < data.columns; ++k)
    (k < kept ? result.t2 : result.minor) += t[k] * t[k] / eigen.values[k];
  for (Index c = 0; c < data.columns; ++c) {
    double residual = (data(row, c) - mean[c]) / scale[c];
    for (Index k = 0; k < kept; ++k) residual -= eigen.vectors(k, c) * t[k];
    result.spe += residual * residual;
  }
  result.score = result.t2 + result.minor;
  return result;
}

std::vector<double> Pca::contributions(const Table& data, Index row) const {
  const std::vector<double> t = components(data, row);
  std::vector<double> result(data.columns);
  for (Index c = 0; c < data.columns; ++c) {
    double pull = 0, diagonal = 0;
    for (Index k = 0; k < data.columns; ++k) {
      pull += eigen.vectors(k, c) * t[k] / eigen.values[k];
      diagonal += eigen.vectors(k, c) * eigen.vectors(k, c) / eigen.values[k];
    }
    result[c] = pull * pull / diagonal;
  }
  return result;
}

double cross_fit_limit(const Table& data, double false_alarm_rate) {
  const Pca whole(data);
  const auto left_out = [&](double score) { return score / (1 - score / data.rows); };
  const auto flattery = [&](Index rows) { return 1 - 1.0 * data.columns / rows; };
  std::vector<double> ratios;
  for (Index fold = 0; fold < 5; ++fold) {
    const Index first = data.rows * fold / 5;
    const Index count = data.rows * (fold + 1) / 5 - first;
    const Table held_out = data.slice(first, count);
    const Pca rest({data.rows - count, data.columns,
                    [&](Index r, Index c) { return data(r < first ? r : r + count, c); }});
    ratios.push_back(score_quantile(rest, held_out, 0.9) * flattery(data.rows - count) /
                     (left_out(score_quantile(whole, held_out, 0.9)) * flattery(data.rows)));
  }
  return left_out(score_quantile(whole, data, 1 - false_alarm_rate)) *
         std::max(1.0, quantile(ratios, 0.5));
}

}  // namespace eigenwatch::reference
