#include "query/reduce/tasks.hpp"

#include <algorithm>

namespace slab {

TaskQueue::TaskQueue(const CellGrid& grid, std::optional<std::vector<Index>> written,
                     Index cells_per_task)
    : grid_(grid), written_(std::move(written)), cells_per_task_(cells_per_task) {}

Index TaskQueue::count_written_below(Index cell) const {
  return written_ ? std::ranges::lower_bound(*written_, cell) - written_->begin() : cell;
}

std::vector<Task> TaskQueue::take(Index cell_count) {
  std::vector<Task> tasks;
  const std::scoped_lock lock(mutex_);
  for (Index taken = 0; taken < cell_count && next_cell_ < grid_.cell_count();) {
    taken += std::ssize(tasks.emplace_back(next_task()).parts);
  }
  return tasks;
}

Task TaskQueue::next_task() {
  const Index group = next_cell_ / grid_.cells_per_group();
  const Index group_end = (group + 1) * grid_.cells_per_group();
  const Interval in_group{count_written_below(group * grid_.cells_per_group()),
                          count_written_below(group_end)};
  const Index first = count_written_below(next_cell_);
  const Index end = std::min(first + cells_per_task_, in_group.end);
  Task task{{group, (first - in_group.begin) / cells_per_task_,
             std::max<Index>(ceil_div(in_group.size(), cells_per_task_), 1)},
            {}};
  const auto skip_to = [&](Index cell) {
    grid_.for_each_box({std::exchange(next_cell_, cell), cell},
                       [&](const Box& box) { task.parts.push_back({box, false}); });
  };
  for (Index i = first; i < end; ++i) {
    skip_to(written_cell(i));
    task.parts.push_back({grid_.cell(next_cell_++), true});
  }
  if (end == in_group.end) skip_to(group_end);
  return task;
}

}  // namespace slab
