// Makes the rows of a small row-major matrix orthonormal, on one thread or one CUDA block.
//
// A Team is the threads that share the work. All of them make the same calls, and it offers:
//   rank(), size()   this thread's place among them
//   sync()           a barrier
//   multiply(a, b, c, rows, inner, columns)   c = a * b, this thread's share, with no barrier
// Each function here expects its inputs to be visible to the team, and leaves its outputs so.
#pragma once

#include <cmath>

#include "common/host_device.hpp"

namespace eigenwatch {

/// For a matrix of up to `width` rows and columns.
struct DecorrelationWork {
  double* first;    ///< width squared
  double* second;   ///< width squared
  double* per_row;  ///< width
};

/// products = a * b', by way of `transposed`.
template <class Team>
EW_HOST_DEVICE void row_products(Team team, const double* a, int a_rows, const double* b,
                                 int b_rows, int width, double* transposed, double* products) {
  for (int i = team.rank(); i < b_rows; i += team.size()) {
    for (int j = 0; j < width; ++j) transposed[j * b_rows + i] = b[i * width + j];
  }
  team.sync();
  team.multiply(a, transposed, products, a_rows, width, b_rows);
  team.sync();
}

/// The largest sum of magnitudes along a row of matrix - diagonal * I, which bounds its norm.
template <class Team>
EW_HOST_DEVICE double distance_bound(Team team, const double* symmetric, int size, double diagonal,
                                     double* per_row) {
  for (int i = team.rank(); i < size; i += team.size()) {
    double sum = 0;
    for (int j = 0; j < size; ++j) sum += fabs(symmetric[j * size + i] - (i == j ? diagonal : 0));
    per_row[i] = sum;
  }
  team.sync();
  double largest = 0;
  for (int i = 0; i < size; ++i) largest = per_row[i] > largest ? per_row[i] : largest;
  team.sync();
  return largest;
}

/// rows = (rows rows')^(-1/2) rows, by Newton-Schulz iteration, which needs only products.
template <class Team>
EW_HOST_DEVICE void decorrelate_symmetric(Team team, double* rows, int count, int width,
                                          DecorrelationWork work) {
  constexpr int most_steps = 100;           // Each one lifts the weakest direction by half.
  constexpr double last_step_below = 1e-7;  // A step squares the error.
  double* const gram = work.second;
  for (int step = 0; step < most_steps && count > 0; ++step) {
    row_products(team, rows, count, rows, count, width, work.first, gram);
    const double bound = distance_bound(team, gram, count, step == 0 ? 0 : 1, work.per_row);
    // The first step also scales the rows, so that no squared singular value exceeds 1.
    const double scale = step == 0 ? 1 / sqrt(bound) : 1;
    const double cubic = -0.5 * scale * scale * scale;
    team.multiply(gram, rows, work.first, count, count, width);
    team.sync();
    for (int i = team.rank(); i < count * width; i += team.size()) {
      rows[i] = 1.5 * scale * rows[i] + cubic * work.first[i];
    }
    team.sync();
    if (step > 0 && bound < last_step_below) return;
  }
}

/// Takes from `rows` all that lies along the orthonormal rows of `basis`.
template <class Team>
EW_HOST_DEVICE void remove_span(Team team, double* rows, int count, const double* basis,
                                int basis_count, int width, DecorrelationWork work) {
  row_products(team, rows, count, basis, basis_count, width, work.first, work.second);
  team.multiply(work.second, basis, work.first, count, basis_count, width);
  team.sync();
  for (int i = team.rank(); i < count * width; i += team.size()) rows[i] -= work.first[i];
  team.sync();
}

/// Symmetrically: the first `priority` rows among themselves, then the rest in what those leave.
template <class Team>
EW_HOST_DEVICE void decorrelate_in_two_groups(Team team, double* rows, int priority, int size,
                                              DecorrelationWork work) {
  decorrelate_symmetric(team, rows, priority, size, work);
  double* const rest = rows + priority * size;
  // The second round removes the rounding that the first one magnified.
  for (int round = 0; round < (priority > 0 ? 2 : 1) && priority < size; ++round) {
    if (priority > 0) remove_span(team, rest, size - priority, rows, priority, size, work);
    decorrelate_symmetric(team, rest, size - priority, size, work);
  }
}

/// Gram-Schmidt: each row gives way to all those before it.
template <class Team>
EW_HOST_DEVICE void decorrelate_in_order(Team team, double* rows, int size,
                                         DecorrelationWork work) {
  double* const along = work.per_row;
  for (int i = 0; i < size; ++i) {
    double* const row = rows + i * size;
    for (int round = 0; round < 2 && i > 0; ++round) {
      team.multiply(rows, row, along, i, size, 1);
      team.sync();
      team.multiply(along, rows, work.first, 1, i, size);
      team.sync();
      for (int j = team.rank(); j < size; j += team.size()) row[j] -= work.first[j];
      team.sync();
    }
    double square = 0;
    for (int j = 0; j < size; ++j) square += row[j] * row[j];
    const double scale = 1 / sqrt(square);
    team.sync();
    for (int j = team.rank(); j < size; j += team.size()) row[j] *= scale;
    team.sync();
  }
}

}  // namespace eigenwatch
