// Builds the Work of one launch on the host.
#pragma once

#include <vector>

#include "backend/cuda/lane.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

template <class Task>
class WorkList {
 public:
  void add(const Task& task, Index blocks) {
    const auto number = static_cast<std::int32_t>(tasks_.size());
    tasks_.push_back(task);
    for (std::int32_t part = 0; part < blocks; ++part) items_.push_back({number, part});
  }

  bool empty() const { return items_.empty(); }

  Work<Task> upload(Lane& lane) const {
    Packing packing;
    packing.add(std::ssize(tasks_), sizeof(Task));
    const Index items_at = packing.add(std::ssize(items_), sizeof(WorkItem));
    const std::byte* device = lane.upload(packing, [&](Index part, RowRange range, std::byte* to) {
      part == 0 ? pack_items(tasks_.data(), range, to) : pack_items(items_.data(), range, to);
    });
    return {reinterpret_cast<const Task*>(device),
            reinterpret_cast<const WorkItem*>(device + items_at),
            static_cast<unsigned>(items_.size())};
  }

 private:
  std::vector<Task> tasks_;
  std::vector<WorkItem> items_;
};

}  // namespace eigenwatch::cuda
