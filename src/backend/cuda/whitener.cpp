#include "backend/cuda/whitener.hpp"

#include <algorithm>
#include <bit>

#include "backend/cuda/check.hpp"
#include "backend/cuda/projection_pass.hpp"
#include "backend/cuda/rule_table.hpp"
#include "backend/cuda/work_list.hpp"

namespace eigenwatch::cuda {
namespace {

/// Without memory as yet.
WhitenedRows shape_of(const View& stream, Index components, double tolerance,
                      const Budget& budget) {
  const Index line_rows = narrow_tile_line_bytes / bytes_per_value(stream.precision);
  const Index rows = std::max<Index>(stream.rows, 1);
  WhitenedRows shape{stream.precision, static_cast<int>(components)};
  shape.part_length = round_up(divide_up(rows, most_ica_parts), line_rows);

  // A page holds at least one chunk.
  const Index page_rows = budget.page / std::max(row_bytes(stream), shape.row_bytes());
  const Index most = std::max(line_rows, std::min(page_rows, tuning::contrast_chunk_rows(rows)));
  if (shape.narrow()) {
    shape.tiling = {static_cast<int>(line_rows), stream.precision == Precision::float32 &&
                                                     tolerance >= tuning::least_tf32_tolerance};
    shape.chunks = {stream.rows, round_up(Chunks::of_at_most(most, rows).each, line_rows)};
  } else {
    // Few distinct heights, so that streams share their products, and little padding.
    const Index height = std::clamp(rows / 8, line_rows, most);
    shape.tiling = {static_cast<int>(std::bit_floor(static_cast<std::size_t>(height)))};
    shape.chunks = {stream.rows, shape.tiling.rows};
  }
  return shape;
}

/// One allocation, since each may cost a cudaMalloc while the arena grows.
void allocate(Arena& arena, std::span<WhitenedRows* const> all) {
  Packing packing;
  for (const WhitenedRows* rows : all) {
    packing.add(rows->bytes(), 1, narrow_tile_line_bytes);
    packing.add(rows->chunks.count() * most_ica_parts, sizeof(std::int32_t));
  }
  std::byte* const memory = arena.allocate(packing.bytes());
  auto part = packing.parts().begin();
  for (WhitenedRows* rows : all) {
    rows->tiles = memory + part++->offset;
    rows->part_rows = reinterpret_cast<std::int32_t*>(memory + part++->offset);
  }
}

}  // namespace

Whitener::Whitener(Lane& lane, BatchRows& rows, std::span<const IcaJob> jobs, double tolerance)
    : lane_(lane), rows_(rows), whole_(jobs.size()) {
  std::vector<RuleRequest> requests;
  std::vector<Index> copied;
  std::vector<WhitenedRows*> copies;
  Index room = rows.room();
  for (Index j = 0; j < std::ssize(jobs); ++j) {
    const View& stream = rows.view(jobs[j].stream);
    streams_.push_back(jobs[j].stream);
    requests.push_back({jobs[j].whitening, nullptr, stream.precision});
    whole_[j] = shape_of(stream, jobs[j].whitening->outputs, tolerance, lane.budget());
    if (stream.rows == 0 || whole_[j].bytes() > room) continue;
    room -= whole_[j].bytes();
    copied.push_back(j);
    copies.push_back(&whole_[j]);
  }
  rules_ = upload_rules(lane, requests, RuleUse::components);
  allocate(lane.arena(), copies);
  whiten(copied, [](auto) {});
}

void Whitener::for_each_wave(std::span<const Index> jobs,
                             const std::function<void(std::span<const WhitenedPiece>)>& work) {
  std::vector<WhitenedPiece> copies;
  std::vector<Index> others;
  for (const Index job : jobs) {
    copy_of(job) ? copies.push_back({job, whole_[job]}) : others.push_back(job);
  }
  if (!copies.empty()) work(copies);
  whiten(others, work);
}

/// Into the job's copy where it has one, and else into memory that lasts for one wave.
void Whitener::whiten(std::span<const Index> jobs,
                      const std::function<void(std::span<const WhitenedPiece>)>& then) {
  std::vector<Demand> demands;
  for (const Index job : jobs) {
    const WhitenedRows& whole = whole_[job];
    demands.push_back({.rows = {streams_[job], {0, whole.chunks.rows}},
                       .bytes_per_row = copy_of(job) ? 0 : whole.row_bytes(),
                       .row_step = whole.chunks.each});
  }
  rows_.for_each_wave(demands, [&](Wave wave) {
    std::vector<WhitenedPiece> pieces(wave.size());
    std::vector<WhitenedRows*> pages;
    for (std::size_t p = 0; p < wave.size(); ++p) {
      auto& [job, rows] = pieces[p];
      job = jobs[wave[p].job];
      if (copy_of(job)) {
        rows = whole_[job].slice({wave[p].first, wave[p].rows.rows});
        continue;
      }
      rows = whole_[job];
      rows.first_row = wave[p].first;
      rows.chunks.rows = wave[p].rows.rows;
      pages.push_back(&rows);
    }
    allocate(lane_.arena(), pages);

    std::vector<ProjectionTask> projections;
    WorkList<WhitenedRows> chunks;
    for (std::size_t p = 0; p < wave.size(); ++p) {
      const auto& [job, rows] = pieces[p];
      projections.push_back({wave[p].rows, rules_[job], rows.tiles, rows.tiling});
      chunks.add(rows, rows.chunks.count());
    }
    run_projections(lane_, projections);
    check(screen_gaps(chunks.upload(lane_), lane_.stream()), "screening whitened rows");
    then(pieces);
  });
}

}  // namespace eigenwatch::cuda
