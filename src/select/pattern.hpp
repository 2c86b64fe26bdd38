// A pattern says which elements of a chunk go where in memory. Reads, writes, scans and the GPU all
// take their work in this one form.
//
// A pattern is a nest of loops, each with a step in the chunk and a step in memory. With loop
// counters i, it pairs
//
//     chunk element   chunk_offset  + sum of i[k] * loops[k].chunk_step
//     memory element  memory_offset + sum of i[k] * loops[k].memory_step
//
// Take [1::3, 2::4] of an 8 x 20 dataset in chunks of 4 x 10. The result is 3 x 5. Chunk (1, 1)
// holds rows 4 and 7 and columns 10, 14 and 18, which are result rows 1, 2 and columns 2, 3, 4:
//
//     chunk_offset 0, memory_offset 7, loops {2, 30, 5} and {3, 4, 1}
//
// A listed loop has no constant step: its counter is replaced by a pair of numbers from a table.
// Index lists and points need those.
#pragma once

#include <span>
#include <vector>

#include "base/fixed_vector.hpp"
#include "base/function_ref.hpp"
#include "select/shape.hpp"

namespace slab {

// A pair holds a number for each side of a pattern. In a listed loop, each is yet to be multiplied
// by that side's step.
struct OffsetPair {
  Index chunk;
  Index memory;
};

struct Loop {
  Index count;
  Index chunk_step;         // It is never negative.
  Index memory_step;        // It is negative where a slice runs backwards.
  const OffsetPair* pairs;  // A listed loop has `count` of them. In any other loop this is null.

  // Returns the offsets that turn `i` adds.
  [[nodiscard]] constexpr OffsetPair at(Index i) const {
    const OffsetPair turn = pairs != nullptr ? pairs[i] : OffsetPair{i, i};
    return {turn.chunk * chunk_step, turn.memory * memory_step};
  }
  [[nodiscard]] constexpr bool is_contiguous() const {
    return pairs == nullptr && chunk_step == 1 && memory_step == 1;
  }
};

// Every loop has at least two turns, so a pattern cannot have more loops than this.
inline constexpr std::size_t kMaxLoops = 64;

// An interval includes `begin` and excludes `end`.
struct Interval {
  Index begin;
  Index end;

  [[nodiscard]] Index size() const { return end - begin; }
};

// A Pattern borrows its loops. With no loops it pairs one element.
struct Pattern {
  Index chunk_offset;
  Index memory_offset;
  std::span<const Loop> loops;  // The outermost comes first.

  [[nodiscard]] Index size() const {
    Index count = 1;
    for (const Loop& loop : loops) count *= loop.count;
    return count;
  }

  // Returns whether it is one run that is contiguous in the chunk and in memory.
  [[nodiscard]] bool is_contiguous() const {
    return loops.empty() || (loops.size() == 1 && loops[0].is_contiguous());
  }

  // Returns the part that turn `i` of the outermost loop covers. There must be a loop.
  [[nodiscard]] Pattern inner(Index i) const {
    const OffsetPair offset = loops[0].at(i);
    return {chunk_offset + offset.chunk, memory_offset + offset.memory, loops.subspan(1)};
  }

  // Returns the range from the first to just past the last chunk element that it touches.
  [[nodiscard]] Interval chunk_extent() const;
};

using PatternVisitor = FunctionRef<void(const Pattern&)>;

// Builds a pattern from the outermost loop in. It drops loops of one turn and merges neighbours
// that form one progression, so the innermost loop is as long as it can be.
class PatternBuilder {
 public:
  PatternBuilder(Index chunk_offset, Index memory_offset)
      : chunk_offset_(chunk_offset), memory_offset_(memory_offset) {}

  void shift(OffsetPair offset) {
    chunk_offset_ += offset.chunk;
    memory_offset_ += offset.memory;
  }

  void add(const Loop& loop) {
    if (loop.count == 1) {
      shift(loop.at(0));
    } else if (!loops_.empty() && continues(loop, loops_.back())) {
      loops_.back() = {loops_.back().count * loop.count, loop.chunk_step, loop.memory_step,
                       nullptr};
    } else {
      loops_.push_back(loop);
    }
  }

  // Returns a pattern that is valid until the builder changes or dies.
  [[nodiscard]] Pattern pattern() const { return {chunk_offset_, memory_offset_, loops_}; }

 private:
  static bool continues(const Loop& inner, const Loop& outer) {
    return inner.pairs == nullptr && outer.pairs == nullptr &&
           outer.chunk_step == inner.count * inner.chunk_step &&
           outer.memory_step == inner.count * inner.memory_step;
  }

  Index chunk_offset_;
  Index memory_offset_;
  FixedVector<Loop, kMaxLoops> loops_;
};

// Returns the part of `pattern` that these turns of its outermost loop cover.
PatternBuilder outer_turns(const Pattern& pattern, Interval turns);

// Returns a pattern with the same memory side, for a chunk that holds just the pattern's elements
// in the order of its loops. Its listed loops point into `lists`, which it overwrites.
PatternBuilder from_dense_chunk(const Pattern& pattern, std::vector<OffsetPair>& lists);

// Visits parts of at most `max_size` elements that together cover `pattern`.
void split_by_size(const Pattern& pattern, Index max_size, PatternVisitor visit);

// Visits parts that together cover `pattern`, cut wherever it skips more than `max_gap` chunk
// elements in a row.
void split_at_gaps(const Pattern& pattern, Index max_gap, PatternVisitor visit);

}  // namespace slab
