#include <algorithm>
#include <map>

#include "backend/cuda/check.hpp"
#include "backend/cuda/panel_stacker.hpp"
#include "backend/cuda/steps.hpp"
#include "backend/cuda/work_list.hpp"
#include "core/parallel.hpp"
#include "cuda/moments.hpp"

namespace eigenwatch::cuda {
namespace {

/// The tensor-core kernel works in float64; cuBLAS takes what is too wide or too slow for it.
bool uses_narrow_kernel(const Variant& variant) {
  return variant.arithmetic == Precision::float64 && variant.width <= tuning::narrow_channels;
}

Variant variant_for(const View& rows, Precision products, bool fast_float64) {
  const bool float32_pays = !fast_float64 && rows.channels > tuning::slow_float64_narrow_channels;
  return {rows.precision, float32_pays ? std::max(rows.precision, products) : Precision::float64,
          padded_width(rows.channels)};
}

Chunks chunks_of(Index rows, const Variant& variant) {
  return uses_narrow_kernel(variant) ? Chunks::of_at_most(tuning::gram_chunk_rows, rows)
                                     : panel_chunks(rows, variant.width);
}

Index gram_bytes(const Variant& variant) {
  const Index pitch = pitch_of(variant.width);
  return pitch * pitch * bytes_per_value(variant.arithmetic);
}

Demand demand_of(const Rows& rows, const Variant& variant) {
  const Index chunk_bytes = gram_bytes(variant) + variant.width * Index{sizeof(double)};
  const Index chunk_rows = chunks_of(std::max<Index>(rows.range.count, 1), variant).each;
  // A job of one chunk is never cut. The moments of a piece take up to two chunks' memory.
  return {rows, 3 * chunk_bytes,
          chunk_rows < rows.range.count ? divide_up(chunk_bytes, chunk_rows) : 0};
}

/// Strip by strip, each as tall as it needs to be to reach the diagonal.
void form_wide_grams(Lane& lane, const Variant& variant, std::span<const MomentsTask> tasks) {
  PanelStacker stacker;
  for (Index t = 0; t < std::ssize(tasks); ++t) {
    const MomentsTask& task = tasks[t];
    for (Index c = 0; c < task.chunks.count(); ++c) {
      stacker.add(variant, {task.rows, task.chunks[c], nullptr, task.shifts + c * task.width, t});
    }
  }
  const int pitch = pitch_of(variant.width);
  stacker.for_each_stack(lane, Gaps::zeroed, [&](const CentredStack& stack) {
    const Matrices rows = stack.centred();
    for (int first = 0; first < pitch; first += tuning::gram_strip_columns) {
      const int end = std::min(first + tuning::gram_strip_columns, pitch);
      const Matrices strips = stack.per_panel([&](const Panel& panel) {
        const MomentsTask& task = tasks[panel.task];
        return static_cast<const std::byte*>(task.grams) +
               panel.range.first / task.chunks.each * gram_bytes(variant) +
               bytes_per_value(variant.arithmetic) * first * pitch;
      });
      lane.blas().multiply(stack.product(end, end - first, stack.on_device().height), rows,
                           stack.centred(first).transposed(), strips);
    }
  });
}

/// Gives the tasks their intermediate memory, and queues all three stages.
void run(Lane& lane, const Variant& variant, std::span<MomentsTask> tasks) {
  const Arena::Scope scope(lane.arena());
  Index chunks = 0;
  for (const MomentsTask& task : tasks) chunks += task.chunks.count();
  auto* shifts = lane.arena().allocate<double>(chunks * variant.width);
  std::byte* grams = lane.arena().allocate(chunks * gram_bytes(variant));

  WorkList<MomentsTask> by_chunk;
  WorkList<MomentsTask> by_entries;
  for (MomentsTask& task : tasks) {
    task.shifts = shifts;
    task.grams = grams;
    shifts += task.chunks.count() * variant.width;
    grams += task.chunks.count() * gram_bytes(variant);
    by_chunk.add(task, task.chunks.count());
    by_entries.add(task, task.combining_blocks());
  }

  const Work<MomentsTask> work = by_chunk.upload(lane);
  check(choose_shifts(work, variant.input, lane.stream()), "choosing shifts");
  if (uses_narrow_kernel(variant)) {
    check(form_narrow_grams(work, variant.input, variant.width, lane.stream()), "forming moments");
  } else {
    form_wide_grams(lane, variant, tasks);
  }
  check(combine_chunks(by_entries.upload(lane), variant.arithmetic, lane.stream()),
        "adding up moments");
}

std::vector<Moments> moments_of(Lane& lane, Wave wave, std::span<const Variant> variants) {
  // Per piece, its mean and then the rows of its scatter; last of all, every count.
  Packing results;
  for (const Piece& piece : wave) {
    results.add(1 + piece.rows.channels, piece.rows.channels * Index{sizeof(double)});
  }
  const Index pieces = std::ssize(wave);
  const Index counts_at = results.add(pieces, sizeof(Index));
  std::byte* const device = lane.arena().allocate(results.bytes());

  std::map<Variant, std::vector<MomentsTask>> groups;
  for (Index p = 0; p < pieces; ++p) {
    const Variant& variant = variants[wave[p].job];
    groups[variant].push_back(
        {.rows = wave[p].rows,
         .chunks = chunks_of(wave[p].rows.rows, variant),
         .width = variant.width,
         .count = reinterpret_cast<Index*>(device + counts_at) + p,
         .mean_and_scatter = reinterpret_cast<double*>(device + results.parts()[p].offset)});
  }
  for (auto& [variant, tasks] : groups) run(lane, variant, tasks);

  std::vector<Moments> moments(pieces);
  parallel_for(pieces, [&](Index p) { moments[p] = Moments(wave[p].rows.channels); });
  lane.download(results, device, [&](Index part, RowRange items, const std::byte* pinned) {
    const Index bytes = results.parts()[part].item_bytes;
    const auto destination = [&](Index item) -> void* {
      if (part == pieces) return &moments[item].count;
      Moments& piece = moments[part];
      return item == 0 ? piece.mean.data() : &piece.scatter[(item - 1) * piece.channels()];
    };
    for (Index i = 0; i < items.count; ++i) {
      std::memcpy(destination(items.first + i), pinned + i * bytes, bytes);
    }
  });
  return moments;
}

}  // namespace

std::vector<Moments> moments_step(Lane& lane, BatchRows& rows, std::span<const MomentsJob> jobs) {
  std::vector<Moments> totals(jobs.size());
  std::vector<Variant> variants;
  std::vector<Demand> demands;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    const View& stream = rows.view(jobs[j].rows.stream);
    variants.push_back(variant_for(stream, jobs[j].products, lane.settings().fast_float64));
    demands.push_back(demand_of(jobs[j].rows, variants.back()));
    if (jobs[j].rows.range.count == 0) totals[j] = Moments(stream.channels);
  }
  rows.for_each_wave(demands, [&](Wave wave) {
    std::vector<Moments> pieces = moments_of(lane, wave, variants);
    for (std::size_t p = 0; p < wave.size(); ++p) {
      if (wave[p].first == 0) {
        totals[wave[p].job] = std::move(pieces[p]);
      } else {
        totals[wave[p].job].merge(pieces[p]);
      }
    }
  });
  return totals;
}

}  // namespace eigenwatch::cuda
