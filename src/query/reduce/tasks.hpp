// A task is some consecutive cells of one group. One thread tallies them in order, and the tasks'
// tallies are then merged in a fixed tree.
#pragma once

#include <mutex>
#include <optional>

#include "query/reduce/cell_grid.hpp"

namespace slab {

struct TaskId {
  Index group;
  Index number;  // It counts within the group.
  Index count;   // The group has so many tasks.
};

struct Task {
  // This is a cell, or else a box of cells of which none has a written chunk.
  struct Part {
    Box positions;
    bool is_written;
  };

  TaskId id;
  std::vector<Part> parts;
};

// Hands out the tasks in order, to any number of threads.
class TaskQueue {
 public:
  // Borrows the grid. `written` is what find_written_cells() returns.
  TaskQueue(const CellGrid& grid, std::optional<std::vector<Index>> written, Index cells_per_task);

  // Returns the next tasks, with about so many cells to read; or none if all have been handed out.
  std::vector<Task> take(Index cell_count);

 private:
  // These two number the cells that are to be read.
  [[nodiscard]] Index count_written_below(Index cell) const;
  [[nodiscard]] Index written_cell(Index i) const { return written_ ? (*written_)[i] : i; }

  Task next_task();

  const CellGrid& grid_;
  std::optional<std::vector<Index>> written_;
  Index cells_per_task_;
  std::mutex mutex_;  // It guards the member below.
  Index next_cell_ = 0;
};

}  // namespace slab
