#include "backend/cuda/batch_rows.hpp"

#include <algorithm>

#include "backend/cuda/check.hpp"
#include "backend/cuda/work_list.hpp"
#include "core/parallel.hpp"
#include "cuda/gather.hpp"

namespace eigenwatch::cuda {
namespace {

/// `rows` rows like those of `shape`, packed row-major in device memory.
View packed(const View& shape, Index rows, const void* data) {
  return {data, shape.precision, rows, shape.channels, shape.channels, 1, Memory::device};
}

/// Reads each stretch of consecutive rows with one call.
void read_chosen(const Stream& stream, std::span<const Index> rows, Index row_bytes,
                 std::byte* destination) {
  for (Index first = 0, end = 0; first < std::ssize(rows); first = end) {
    while (end < std::ssize(rows) && rows[end] - rows[first] == end - first) ++end;
    stream.read({rows[first], end - first}, destination + first * row_bytes);
  }
}

}  // namespace

BatchRows::BatchRows(Lane& lane, std::span<const Stream> streams)
    : lane_(lane), room_(lane.budget().resident) {
  admit(streams);
}

std::vector<Index> BatchRows::admit(std::span<const Stream> streams) {
  std::vector<Index> numbers;
  std::vector<Rows> resident;
  for (const Stream& stream : streams) {
    numbers.push_back(std::ssize(views_));
    streams_.push_back(&stream);
    if (stream.memory() == Memory::device) {
      views_.push_back(*stream.view());
      continue;
    }
    if (stream.bytes() <= room_) {
      room_ -= stream.bytes();
      resident.push_back({numbers.back(), {0, stream.rows()}});
    }
    views_.push_back({nullptr, stream.precision(), stream.rows(), stream.channels()});
  }
  const std::vector<View> uploaded = upload(resident);
  for (std::size_t r = 0; r < resident.size(); ++r) views_[resident[r].stream] = uploaded[r];
  return numbers;
}

std::vector<Index> BatchRows::add(std::span<const Matrix> matrices) {
  std::vector<Index> numbers = admit(added_.emplace_back(matrices.begin(), matrices.end()));
  lane_.synchronize();
  return numbers;
}

std::vector<View> BatchRows::upload(std::span<const Rows> wanted) {
  if (wanted.empty()) return {};
  Packing packing;
  for (const Rows& rows : wanted) packing.add(rows.range.count, row_bytes(views_[rows.stream]));
  const std::byte* device = lane_.upload(packing, [&](Index w, RowRange rows, std::byte* pinned) {
    streams_[wanted[w].stream]->read({wanted[w].range.first + rows.first, rows.count}, pinned);
  });
  std::vector<View> views;
  views.reserve(wanted.size());
  for (std::size_t w = 0; w < wanted.size(); ++w) {
    views.push_back(packed(views_[wanted[w].stream], wanted[w].range.count,
                           device + packing.parts()[w].offset));
  }
  return views;
}

void BatchRows::for_each_wave(std::span<const Demand> jobs, const std::function<void(Wave)>& work) {
  const Budget& budget = lane_.budget();
  std::vector<Piece> wave;
  Index page_used = 0;
  Index scratch_used = 0;
  const auto finish_wave = [&] {
    if (wave.empty()) return;
    const Arena::Scope scope(lane_.arena());
    page_in(jobs, wave);
    work(wave);
    wave.clear();
    page_used = scratch_used = 0;
  };

  for (Index j = 0; j < std::ssize(jobs); ++j) {
    const auto& [rows, scratch_per_piece, scratch_per_row, row_step] = jobs[j];
    if (rows.range.count == 0) continue;
    const View& stream = views_[rows.stream];
    const Index page_per_row = paged(rows.stream) ? row_bytes(stream) : 0;
    const Index steps = divide_up(rows.range.count, row_step);
    const auto fitting = [&](Index bytes, Index per_step) {
      return per_step > 0 ? std::max<Index>(bytes / per_step, 1) : steps;
    };
    const Index most_steps = std::min(fitting(budget.page, page_per_row * row_step),
                                      fitting(budget.scratch, scratch_per_row * row_step));
    const Chunks pieces{rows.range.count, Chunks::of_at_most(most_steps, steps).each * row_step};
    for (Index p = 0; p < pieces.count(); ++p) {
      const auto [first, count] = pieces[p];
      const Index page = count * page_per_row;
      const Index scratch = scratch_per_piece + count * scratch_per_row;
      if (p > 0 || page_used + page > budget.page || scratch_used + scratch > budget.scratch) {
        finish_wave();
      }
      page_used += page;
      scratch_used += scratch;
      wave.push_back({j, first,
                      paged(rows.stream) ? packed(stream, count, nullptr)
                                         : stream.slice({rows.range.first + first, count})});
    }
  }
  finish_wave();
}

void BatchRows::page_in(std::span<const Demand> jobs, std::span<Piece> pieces) {
  std::vector<Piece*> waiting;
  std::vector<Rows> wanted;
  for (Piece& piece : pieces) {
    const Rows& rows = jobs[piece.job].rows;
    if (!paged(rows.stream)) continue;
    waiting.push_back(&piece);
    wanted.push_back({rows.stream, {rows.range.first + piece.first, piece.rows.rows}});
  }
  const std::vector<View> uploaded = upload(wanted);
  for (std::size_t w = 0; w < waiting.size(); ++w) waiting[w]->rows = uploaded[w];
}

std::vector<Matrix> BatchRows::gather(std::span<const SampleJob> jobs) {
  std::vector<Matrix> matrices(jobs.size());
  const Arena::Scope scope(lane_.arena());
  const Gathered copies = gather_on_device(jobs);
  parallel_for(std::ssize(jobs), [&](Index j) {
    const auto& [stream, rows] = jobs[j];
    const View& shape = views_[stream];
    matrices[j] = Matrix::uninitialised(shape.precision, std::ssize(rows), shape.channels);
    if (!paged(stream)) return;
    read_chosen(*streams_[stream], rows, row_bytes(shape),
                static_cast<std::byte*>(matrices[j].values.data()));
  });
  lane_.download(copies.packing, copies.device, [&](Index j, RowRange rows, const std::byte* from) {
    unpack_items(from, rows, row_bytes(views_[jobs[j].stream]), matrices[j].values.data());
  });
  return matrices;
}

std::vector<Index> BatchRows::sample(std::span<const SampleJob> jobs) {
  const Gathered uploaded = gather_from_host(jobs);
  const Gathered gathered = gather_on_device(jobs);
  lane_.synchronize();
  std::vector<Index> numbers;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    const Gathered& copies = paged(jobs[j].stream) ? uploaded : gathered;
    const Packing::Part& part = copies.packing.parts()[j];
    numbers.push_back(std::ssize(views_));
    views_.push_back(packed(views_[jobs[j].stream], part.items, copies.device + part.offset));
    streams_.push_back(nullptr);
  }
  return numbers;
}

BatchRows::Gathered BatchRows::gather_from_host(std::span<const SampleJob> jobs) {
  Packing packing;
  for (const auto& [stream, rows] : jobs) {
    packing.add(paged(stream) ? std::ssize(rows) : 0, row_bytes(views_[stream]));
  }
  const std::byte* device = lane_.upload(packing, [&](Index j, RowRange chosen, std::byte* pinned) {
    const auto& [stream, rows] = jobs[j];
    read_chosen(*streams_[stream], std::span(rows).subspan(chosen.first, chosen.count),
                row_bytes(views_[stream]), pinned);
  });
  return {std::move(packing), device};
}

BatchRows::Gathered BatchRows::gather_on_device(std::span<const SampleJob> jobs) {
  Packing row_lists;
  Packing copies;
  for (const auto& [stream, rows] : jobs) {
    const Index count = paged(stream) ? 0 : std::ssize(rows);
    row_lists.add(count, sizeof(Index));
    copies.add(count, row_bytes(views_[stream]));
  }
  std::byte* const destination = lane_.arena().allocate(copies.bytes());

  const Arena::Scope scope(lane_.arena());
  const std::byte* lists = lane_.upload(row_lists, [&](Index j, RowRange rows, std::byte* pinned) {
    pack_items(jobs[j].rows.data(), rows, pinned);
  });
  WorkList<GatherTask> work;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    if (paged(jobs[j].stream)) continue;
    const View& source = views_[jobs[j].stream];
    const Packing::Part& copy = copies.parts()[j];
    const GatherTask task{source,
                          reinterpret_cast<const Index*>(lists + row_lists.parts()[j].offset),
                          copy.items * source.channels, destination + copy.offset};
    work.add(task, divide_up(task.values, tuning::plain_values_per_block));
  }
  if (!work.empty()) check(gather_rows(work.upload(lane_), lane_.stream()), "sampling rows");
  return {std::move(copies), destination};
}

}  // namespace eigenwatch::cuda
