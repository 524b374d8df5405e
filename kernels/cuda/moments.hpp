// Moments in three stages: a shift per chunk, the Gram matrix of each shifted chunk, and their sum.
#pragma once

#include "cuda/tuning.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

struct MomentsTask {
  View rows;
  Chunks chunks;
  int width;
  double* shifts;  ///< `width` per chunk.
  /// Per chunk, the upper triangle of [x - shift, 1]' [x - shift, 1] over its complete rows:
  /// column-major, and pitch_of(width) squared.
  void* grams;
  Index* count;
  double* mean_and_scatter;

  constexpr Index gram_values() const { return Index{pitch_of(width)} * pitch_of(width); }

  constexpr int slices() const { return slices_to_add(chunks.count()); }
  constexpr Index combining_blocks() const {
    return divide_up(rows.channels * rows.channels * slices(), tuning::plain_threads);
  }
};

/// A block per chunk.
cudaError_t choose_shifts(const Work<MomentsTask>& work, Precision input, cudaStream_t stream);

/// A block per chunk, for tasks of one width of at most tuning::narrow_channels. Writes float64.
cudaError_t form_narrow_grams(const Work<MomentsTask>& work, Precision input, int width,
                              cudaStream_t stream);

/// combining_blocks() per task. Adds the chunks in a fixed order and centres the sum.
cudaError_t combine_chunks(const Work<MomentsTask>& work, Precision grams, cudaStream_t stream);

}  // namespace eigenwatch::cuda
