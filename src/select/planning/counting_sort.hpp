// The steps of a stable counting sort that threads share. The list is cut into portions, and each
// counts its own keys. Among equal keys the earlier portion's items go first, so the result does
// not depend on the number of portions.
#pragma once

#include <utility>
#include <variant>

#include "base/bytes.hpp"
#include "base/parallel.hpp"
#include "select/pattern.hpp"

namespace slab {

// Portions cut the places of a list into even intervals, one for each thread.
struct Portions {
  Index list_size;
  int count;

  // Calls work(portion, places) for each, on `count` threads at most.
  template <class Work>
  void for_each(const Work& work) const {
    if (count == 1) return work(0, Interval{0, list_size});
    for_each_task<std::monostate>(count, count, [&](std::size_t task, std::monostate) {
      const auto portion = static_cast<Index>(task);
      work(portion, Interval{list_size * portion / count, list_size * (portion + 1) / count});
    });
  }
};

// Tallies hold a number for each portion and key: first its count of items, and then the place of
// the next one.
class Tallies {
 public:
  Tallies(int portion_count, Index key_count)
      : portion_count_(portion_count),
        key_count_(key_count),
        row_size_(portion_count > 1 ? key_count + kPadding : key_count),
        numbers_(portion_count * row_size_ * sizeof(Index)) {}

  [[nodiscard]] Index* of(Index portion) {
    return reinterpret_cast<Index*>(numbers_.data()) + portion * row_size_;
  }

  // Returns a portion's numbers, all 0.
  [[nodiscard]] Index* start_counting(Index portion) {
    std::fill_n(of(portion), key_count_, 0);
    return of(portion);
  }

  // Turns counts into places, and returns how many keys occur.
  Index assign_places() {
    Index keys_in_use = 0;
    for (Index key = 0, place = 0; key < key_count_; ++key) {
      const Index first = place;
      for (Index portion = 0; portion < portion_count_; ++portion) {
        place += std::exchange(of(portion)[key], place);
      }
      keys_in_use += place > first ? 1 : 0;
    }
    return keys_in_use;
  }

 private:
  // Keeps two threads' numbers out of the same pair of cache lines.
  static constexpr Index kPadding = 16;

  Index portion_count_;
  Index key_count_;
  Index row_size_;
  Buffer numbers_;
};

}  // namespace slab
