// What FastICA keeps for one stream between passes. Matrices are row-major, `size` squared.
#pragma once

#include <cstdint>

#include "common/host_device.hpp"
#include "eigenwatch/options.hpp"

namespace eigenwatch {

struct IcaSettings {
  Contrast contrast;
  IcaForm form;
  double tolerance;
  std::int64_t max_iterations;
};

/// A backend cuts a stream into about this many contiguous parts of near-equal length, never more.
/// How far their sums differ shows how many of the rows are independent.
inline constexpr int most_ica_parts = 20;

/// One pass over the whitened rows u, with y = rotation * u and g the contrast's derivative:
/// tanh(y), y exp(-y^2 / 2) or y^3. The bend is g'(0) - g'(y), so a row of zeros adds nothing.
struct IcaSums {
  const double* cross;         ///< The sum of g(y) u'.
  const double* bends;         ///< The sums of the bends: parts by components.
  const double* bend_squares;  ///< The sums of their squares, by component.
  const double* part_rows;     ///< Each part's count of rows without gaps, which may be 0.
  int parts;
};

struct IcaProgress {
  std::int64_t iterations = 0;
  double change = 0;
  /// Records, and the iterations since one was set: while they rise, a source is still emerging.
  int most_identifiable = 0;
  double strongest_rest = 0;
  int quiet_iterations = 0;
  bool running = true;
  bool converged = false;
};

/// A view of ica_state_doubles(size) doubles, which start as the first rotation followed by zeros.
struct IcaState {
  int size;
  double* rotation;
  double* identifiable;  ///< 0 or 1 for each row.
  double* damping;
  double* last_step;

  EW_HOST_DEVICE IcaState(double* memory, int size)
      : size(size),
        rotation(memory),
        identifiable(rotation + size * size),
        damping(identifiable + size),
        last_step(damping + size) {}
};

EW_HOST_DEVICE constexpr std::int64_t ica_state_doubles(std::int64_t size) {
  return 2 * size * size + 2 * size;
}

/// The scratch memory of newton_step().
EW_HOST_DEVICE constexpr std::int64_t ica_work_doubles(std::int64_t size) {
  return 3 * size * size + 5 * size;
}

}  // namespace eigenwatch
