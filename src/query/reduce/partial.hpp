#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "query/reduce/recipe.hpp"
#include "query/reduce/tasks.hpp"

namespace slab {

// A partial result holds all tallies for a window of outputs, in row-major order.
class Partial {
 public:
  // Borrows the recipe. reset() must follow.
  explicit Partial(const Recipe& recipe) : recipe_(&recipe), tallies_(recipe.make_tallies()) {}

  void reset(const Box& window);

  [[nodiscard]] const Box& window() const { return window_; }
  [[nodiscard]] AllTallies tallies() const { return tallies_; }

  // The window grows to hold the other's.
  void merge(const Partial& other);

  // Writes the window's results. The partial must have seen all their elements.
  void write(std::span<const CutAxis> axes) const;

 private:
  void merge_inner(const Partial& inner);

  const Recipe* recipe_;
  std::vector<std::unique_ptr<Tallies>> tallies_;
  Box window_;
};

// Merges the partials of each group's tasks in pairs, and those in pairs again. Whoever brings the
// second of a pair merges it, so no thread waits, and the order of arrival has no say in the
// result.
class MergeTree {
 public:
  // Takes a task's partial, and returns the group's if that is complete now. If it leaves a partial
  // in `partial`, that is only for its memory.
  std::unique_ptr<Partial> hand_in(TaskId task, std::unique_ptr<Partial>& partial);

 private:
  using Pair = std::tuple<Index, int, Index>;  // These are its group, its level and its number.

  std::mutex mutex_;
  std::map<Pair, std::unique_ptr<Partial>> waiting_;
};

}  // namespace slab
