// FastICA's pass in two stages: the IcaSums of each chunk, and their total.
#pragma once

#include "cuda/whitened.hpp"

namespace eigenwatch::cuda {

/// Where the arrays of IcaSums lie in one block of memory, which begins with `cross`.
struct SumsLayout {
  int size;

  constexpr int bends() const { return size * size; }
  constexpr int bend_squares() const { return bends() + most_ica_parts * size; }
  constexpr int part_rows() const { return bend_squares() + size; }
  constexpr int values() const { return part_rows() + most_ica_parts; }
  /// From one chunk's sums to the next, which cuBLAS wants aligned.
  constexpr Index pitch() const { return round_up(values(), 4); }

  constexpr IcaSums view(const double* sums) const {
    return {sums, sums + bends(), sums + bend_squares(), sums + part_rows(), most_ica_parts};
  }
};

struct ContrastTask {
  WhitenedRows rows;
  const double* rotation;
  const IcaProgress* progress;       ///< Null, or the task is skipped once its stream has retired.
  double* total;                     ///< The stream's first rows set it, and later ones add to it.
  void* chunk_sums = nullptr;        ///< In arithmetic().
  void* rounded_rotation = nullptr;  ///< Likewise, for wide rows.

  constexpr SumsLayout layout() const { return {rows.components}; }
  constexpr bool retired() const { return progress && !progress->running; }
  /// Beyond TF32, the tensor cores offer only float64.
  constexpr Precision arithmetic() const {
    return rows.narrow() && !rows.tiling.rounds_to_tf32 ? Precision::float64 : rows.precision;
  }

  template <class T>
  constexpr T* sums_of(Index chunk) const {
    return static_cast<T*>(chunk_sums) + chunk * layout().pitch();
  }
  constexpr int slices() const { return slices_to_add(rows.chunks.count()); }
  constexpr Index adding_blocks() const {
    return divide_up(layout().values(), tuning::plain_threads / slices());
  }
};

/// A block per chunk, for narrow tasks of one precision and arithmetic, and of up to `width`
/// components: 16, 32 or 64.
cudaError_t form_narrow_contrast_sums(const Work<ContrastTask>& work, Precision input,
                                      Precision arithmetic, int width, Contrast contrast,
                                      cudaStream_t stream);

/// Wide tasks of one shape, with a block per chunk.
struct WideChunks {
  Work<ContrastTask> work;
  int tasks;
  Precision precision;
  int components;
  void* rotated;  ///< One tile per chunk.
};

/// Fills each task's rounded_rotation.
cudaError_t round_rotations(const WideChunks& chunks, cudaStream_t stream);

/// Turns each rotated value y into g(y), and writes all of a chunk's sums but `cross`.
cudaError_t apply_wide_contrast(const WideChunks& chunks, Contrast contrast, cudaStream_t stream);

/// adding_blocks() per task. Adds the chunks in a fixed order.
cudaError_t add_contrast_sums(const Work<ContrastTask>& work, cudaStream_t stream);

}  // namespace eigenwatch::cuda
