#include "backend/cuda/contrast_pass.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "backend/cuda/check.hpp"
#include "backend/cuda/work_list.hpp"

namespace eigenwatch::cuda {
namespace {

Index chunk_sums_bytes(const ContrastTask& task) {
  return task.layout().pitch() * bytes_per_value(task.arithmetic());
}

void give_memory(Arena& arena, std::span<ContrastTask> tasks) {
  Packing packing;
  for (const ContrastTask& task : tasks) {
    packing.add(task.rows.chunks.count(), chunk_sums_bytes(task));
    packing.add(task.rows.narrow() ? 0 : task.rows.components, task.rows.row_bytes());
  }
  std::byte* const memory = arena.allocate(packing.bytes());
  auto part = packing.parts().begin();
  for (ContrastTask& task : tasks) {
    task.chunk_sums = memory + part++->offset;
    task.rounded_rotation = memory + part++->offset;
  }
}

Work<ContrastTask> upload_entries(Lane& lane, std::span<const ContrastTask> tasks) {
  WorkList<ContrastTask> entries;
  for (const ContrastTask& task : tasks) entries.add(task, task.adding_blocks());
  return entries.upload(lane);
}

/// Rotate, apply the contrast, multiply back. cuBLAS reads a tile as rows by components, and each
/// row-major square matrix as its transpose.
void run_stack(Lane& lane, std::span<ContrastTask> tasks, Contrast contrast) {
  const Arena::Scope scope(lane.arena());
  give_memory(lane.arena(), tasks);
  const WhitenedRows& shape = tasks.front().rows;
  const int size = shape.components, height = shape.tiling.rows;
  const Index tile_bytes = height * shape.row_bytes();

  WorkList<ContrastTask> by_chunk;
  for (const ContrastTask& task : tasks) by_chunk.add(task, task.rows.chunks.count());
  const Work<ContrastTask> work = by_chunk.upload(lane);
  const auto count = static_cast<int>(work.blocks);
  std::byte* const rotated = lane.arena().allocate(count * tile_bytes);

  std::vector<void*> pointers(4 * std::size_t{work.blocks});
  Index chunk = 0;
  for (const ContrastTask& task : tasks) {
    for (Index c = 0; c < task.rows.chunks.count(); ++c, ++chunk) {
      pointers[chunk] = task.rows.tiles + c * tile_bytes;
      pointers[chunk + count] = rotated + chunk * tile_bytes;
      pointers[chunk + Index{2} * count] = task.rounded_rotation;
      pointers[chunk + Index{3} * count] =
          static_cast<std::byte*>(task.chunk_sums) + c * chunk_sums_bytes(task);
    }
  }
  void* const* const lists = lane.upload(pointers);
  const Matrices u{lists, height};
  const Matrices y{u.pointers + count, height};
  const Matrices rotations{y.pointers + count, size};
  const Matrices cross{rotations.pointers + count, size};

  const WideChunks chunks{work, static_cast<int>(tasks.size()), shape.precision, size, rotated};
  check(round_rotations(chunks, lane.stream()), "rounding rotations");
  lane.blas().multiply({shape.precision, count, height, size, size}, u, rotations, y);
  check(apply_wide_contrast(chunks, contrast, lane.stream()), "applying the contrast");
  lane.blas().multiply({shape.precision, count, size, size, height}, u.transposed(), y, cross);
  check(add_contrast_sums(upload_entries(lane, tasks), lane.stream()), "adding up the contrast");
}

/// Cuts wide tasks of one shape into stacks that fit the lane's scratch memory.
void run_in_stacks(Lane& lane, std::span<const ContrastTask> tasks, Contrast contrast) {
  const WhitenedRows& shape = tasks.front().rows;
  const Index chunk_bytes = shape.chunks.each * shape.row_bytes() + chunk_sums_bytes(tasks.front());
  const Index most_chunks = std::max<Index>(lane.budget().scratch / chunk_bytes, 1);
  std::vector<ContrastTask> stack;
  Index room = most_chunks;
  for (const ContrastTask& task : tasks) {
    const Chunks& chunks = task.rows.chunks;
    for (Index done = 0; done < chunks.rows;) {
      const Index rows = std::min(chunks.rows - done, room * chunks.each);
      stack.emplace_back(task).rows = task.rows.slice({done, rows});
      done += rows;
      room -= stack.back().rows.chunks.count();
      if (room > 0) continue;
      run_stack(lane, stack, contrast);
      stack.clear();
      room = most_chunks;
    }
  }
  if (!stack.empty()) run_stack(lane, stack, contrast);
}

}  // namespace

FusedContrastPass::FusedContrastPass(Lane& lane, std::vector<ContrastTask> tasks)
    : stream_(lane.stream()) {
  if (tasks.empty()) return;
  give_memory(lane.arena(), tasks);
  std::map<Variant, WorkList<ContrastTask>> kinds;
  for (const ContrastTask& task : tasks) {
    kinds[{task.rows.precision, task.arithmetic(), fused_width(task.rows.components)}].add(
        task, task.rows.chunks.count());
  }
  for (const auto& [variant, work] : kinds) chunks_.emplace_back(variant, work.upload(lane));
  entries_ = upload_entries(lane, tasks);
}

void FusedContrastPass::queue(Contrast contrast) const {
  if (chunks_.empty()) return;
  for (const auto& [kind, work] : chunks_) {
    check(
        form_narrow_contrast_sums(work, kind.input, kind.arithmetic, kind.width, contrast, stream_),
        "applying the contrast");
  }
  check(add_contrast_sums(entries_, stream_), "adding up the contrast");
}

void run_contrast_pass(Lane& lane, std::span<const ContrastTask> tasks, Contrast contrast) {
  std::vector<ContrastTask> narrow;
  std::map<std::tuple<Precision, int, int>, std::vector<ContrastTask>> wide;
  for (const ContrastTask& task : tasks) {
    const WhitenedRows& rows = task.rows;
    (rows.narrow() ? narrow : wide[{rows.precision, rows.components, rows.tiling.rows}])
        .push_back(task);
  }
  for (const auto& [shape, alike] : wide) run_in_stacks(lane, alike, contrast);
  const Arena::Scope scope(lane.arena());
  FusedContrastPass(lane, std::move(narrow)).queue(contrast);
}

}  // namespace eigenwatch::cuda
