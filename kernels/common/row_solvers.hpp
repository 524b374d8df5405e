// One row's sources s under row = s A + noise, from h = A Psi^-1 row and J = A Psi^-1 A'.
//
// `Work` is anything that indexes doubles: a pointer on the host, a strided view on a device.
#pragma once

#include <cstdint>

#include "common/positive_normal.hpp"

namespace eigenwatch {

enum class RowSolver {
  linear,        ///< s = h.
  non_negative,  ///< The least squares with s >= 0.
  mean_field,    ///< The posterior mean, where each source is exponential with mean 1.
};

/// The most sources that the last two take.
inline constexpr int most_solved_sources = 64;

/// Matrices are row-major, `size` squared. The linear solver reads none of them.
struct RowProblem {
  RowSolver solver;
  int size;
  const double* gram;      ///< J.
  const double* inverse;   ///< Of J, or for mean_field of J + I.
  double log_determinant;  ///< Of `inverse`.
};

/// The work memory of solve_row().
EW_HOST_DEVICE constexpr std::int64_t row_work_doubles(RowSolver solver, std::int64_t size) {
  return solver == RowSolver::linear ? size : size * (size + 6);
}

/// fmax(), which on the host is a call.
EW_HOST_DEVICE double at_least(double value, double least) { return value > least ? value : least; }

/// Starts the matrix at work[size] as `inverse`, and replaces h by inverse * (h + added).
template <class Work>
EW_HOST_DEVICE void start_row(const RowProblem& problem, double added, Work work) {
  const int n = problem.size, saved = n + n * n;
  for (int i = 0; i < n; ++i) {
    work[saved + i] = work[i] + added;
    work[i] = 0;
  }
  for (int i = 0; i < n; ++i) {
    const double factor = work[saved + i];
    for (int j = 0; j < n; ++j) {
      work[n + i * n + j] = problem.inverse[i * n + j];
      work[j] += problem.inverse[i * n + j] * factor;
    }
  }
}

/// Principal pivoting from the free solution. Entry k of the tableau's first column is source k, or
/// where that is held at zero, its multiplier; a negative entry changes sides.
template <class Work>
EW_HOST_DEVICE void solve_non_negative(const RowProblem& problem, Work work) {
  const int n = problem.size;
  start_row(problem, 0, work);
  std::uint64_t held = 0;
  for (int step = 0; step < 20 * n; ++step) {
    // The steepest entry is quick, and the first one cannot cycle.
    int k = -1;
    double steepest = 0;
    for (int i = 0; i < n && (k < 0 || step < 3 * n); ++i) {
      if (work[i] >= 0) continue;
      const double gain = work[i] * work[i] / work[n + i * n + i];
      if (gain > steepest) {
        steepest = gain;
        k = i;
      }
    }
    if (k < 0) break;
    const int pivot_row = n + k * n;
    const double inverse = 1 / work[pivot_row + k];
    work[k] *= -inverse;
    for (int j = 0; j < n; ++j) work[pivot_row + j] *= -inverse;
    work[pivot_row + k] = inverse;
    for (int i = 0; i < n; ++i) {
      if (i == k) continue;
      const double factor = work[n + i * n + k];
      work[n + i * n + k] = 0;
      work[i] += factor * work[k];
      for (int j = 0; j < n; ++j) work[n + i * n + j] += factor * work[pivot_row + j];
    }
    held ^= std::uint64_t{1} << k;
  }
  for (int i = 0; i < n; ++i) {
    if ((held >> i & 1) != 0 || work[i] < 0) work[i] = 0;
  }
}

/// Expectation-consistent inference (Opper and Winther): a Gaussian of precision J + diag(tau) is
/// made to agree, source by source, with the exact posterior of that source given the others.
template <class Work>
EW_HOST_DEVICE double solve_mean_field(const RowProblem& problem, Work work) {
  constexpr int most_sweeps = 50;
  constexpr double tolerance = 1e-3;  // On a mean's step, in its own deviations.
  const int n = problem.size;
  const int column = n + n * n, tau = column + n, nu = tau + n, xi = nu + n, lambda = xi + n;
  start_row(problem, 1, work);
  for (int k = 0; k < n; ++k) work[tau + k] = work[nu + k] = 1;

  double log_determinant = problem.log_determinant, shrinkage = 1;
  bool moved = true;
  for (int sweep = 0; sweep < most_sweeps && moved; ++sweep) {
    moved = false;
    for (int k = 0; k < n; ++k) {
      const double before = work[n + k * n + k], precision = 1 / before;
      const double others =
          at_least(precision - work[tau + k], 1e-10 * problem.gram[k * n + k] + 1e-30);
      const double pull = work[k] * precision - work[nu + k];
      const double deviation = 1 / sqrt(others);
      work[xi + k] = (pull - 1) * deviation;
      work[lambda + k] = others;
      const PositiveNormal<double> exact(work[xi + k]);
      const double mean = exact.mean() * deviation,
                   variance = exact.variance() * deviation * deviation;
      work[tau + k] = at_least(1 / variance - others, 0);
      work[nu + k] = mean / variance - pull;

      const double step = mean - work[k], change = variance - before;
      if (step * step + change * change * precision < 1e-24 * variance) continue;
      moved = moved || step * step > tolerance * tolerance * variance ||
              fabs(change) > 10 * tolerance * variance;
      for (int i = 0; i < n; ++i) work[column + i] = work[n + k * n + i] * precision;
      for (int i = 0; i < n; ++i) {
        const double factor = change * work[column + i];
        for (int j = 0; j < n; ++j) work[n + i * n + j] += factor * work[column + j];
      }
      // The source's own row and column are set outright, since the sum above cancels there.
      for (int i = 0; i < n; ++i) {
        work[i] += step * work[column + i];
        work[n + k * n + i] = work[n + i * n + k] = variance * work[column + i];
      }
      work[k] = mean;
      shrinkage *= variance * precision;
      if (shrinkage < 1e-100 || shrinkage > 1e100) {
        log_determinant += log(shrinkage);
        shrinkage = 1;
      }
    }
  }

  double penalty = -(log_determinant + log(shrinkage)) / 2;
  for (int k = 0; k < n; ++k) {
    const double variance = work[n + k * n + k];
    penalty += (1 - work[tau + k] * variance + log(work[lambda + k] * variance)) / 2 + work[k] -
               PositiveNormal<double>(work[xi + k]).entropy();
  }
  return penalty;
}

/// work[0, size) holds a finite h, and then s. For mean_field the posterior's covariance follows
/// it, and the result is what the row's negative log-likelihood has beyond that of its residual;
/// otherwise the result is 0.
template <class Work>
EW_HOST_DEVICE double solve_row(const RowProblem& problem, Work work) {
  if (problem.solver == RowSolver::mean_field) return solve_mean_field(problem, work);
  if (problem.solver == RowSolver::non_negative) solve_non_negative(problem, work);
  return 0;
}

/// How well a model explains one row.
struct RowFit {
  double squares;  ///< Of its residuals. NaN for a gap; infinite where a finite row overflows.
  double penalty;  ///< From solve_row().
  std::int32_t worst_channel;
  bool fixed_moved;
};

}  // namespace eigenwatch
