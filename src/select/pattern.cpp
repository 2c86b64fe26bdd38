#include "select/pattern.hpp"

#include <algorithm>

namespace slab {
namespace {

// Returns the range from the least to just past the greatest chunk offset that a loop adds.
Interval reach(const Loop& loop) {
  if (loop.pairs == nullptr) return {0, (loop.count - 1) * loop.chunk_step + 1};
  Index least = loop.pairs[0].chunk;
  Index greatest = least;
  for (const OffsetPair& pair : std::span(loop.pairs, loop.count)) {
    least = std::min(least, pair.chunk);
    greatest = std::max(greatest, pair.chunk);
  }
  return {least * loop.chunk_step, greatest * loop.chunk_step + 1};
}

// Returns whether the pattern's elements lie, on average, more than `max_gap` apart, or any strided
// loop jumps further than that.
bool has_gaps(const Pattern& pattern, Index max_gap) {
  Index inner_extent = 1;
  for (auto loop = pattern.loops.rbegin(); loop != pattern.loops.rend(); ++loop) {
    const Index extent = reach(*loop).size();
    const Index mean_step = loop->pairs != nullptr ? extent / (loop->count - 1) : loop->chunk_step;
    if (mean_step - inner_extent > max_gap) return true;
    inner_extent += extent - 1;
  }
  return false;
}

}  // namespace

Interval Pattern::chunk_extent() const {
  Interval extent{chunk_offset, chunk_offset + 1};
  for (const Loop& loop : loops) {
    const Interval added = reach(loop);
    extent.begin += added.begin;
    extent.end += added.end - 1;
  }
  return extent;
}

PatternBuilder outer_turns(const Pattern& pattern, Interval turns) {
  PatternBuilder part(pattern.chunk_offset, pattern.memory_offset);
  Loop outer = pattern.loops[0];
  if (outer.pairs != nullptr) {
    outer.pairs += turns.begin;
  } else {
    part.shift(outer.at(turns.begin));
  }
  outer.count = turns.size();
  part.add(outer);
  for (const Loop& loop : pattern.loops.subspan(1)) part.add(loop);
  return part;
}

PatternBuilder from_dense_chunk(const Pattern& pattern, std::vector<OffsetPair>& lists) {
  Index step = pattern.size();
  lists.clear();
  lists.reserve(step);  // Every loop has two turns or more, so their sum is at most their product.
  PatternBuilder dense(0, pattern.memory_offset);
  for (const Loop& loop : pattern.loops) {
    step /= loop.count;
    const OffsetPair* pairs = loop.pairs != nullptr ? lists.data() + lists.size() : nullptr;
    for (Index i = 0; pairs != nullptr && i < loop.count; ++i) {
      lists.push_back({i, loop.pairs[i].memory});
    }
    dense.add({loop.count, step, loop.memory_step, pairs});
  }
  return dense;
}

void split_by_size(const Pattern& pattern, Index max_size, PatternVisitor visit) {
  const Index size = pattern.size();
  if (size <= max_size) return visit(pattern);
  const Index count = pattern.loops[0].count;
  const Index turns = std::max<Index>(1, max_size / (size / count));
  for (Index i = 0; i < count; i += turns) {
    split_by_size(outer_turns(pattern, {i, std::min(count, i + turns)}).pattern(), max_size, visit);
  }
}

void split_at_gaps(const Pattern& pattern, Index max_gap, PatternVisitor visit) {
  if (!has_gaps(pattern, max_gap)) return visit(pattern);
  for (Index i = 0; i < pattern.loops[0].count; ++i) {
    split_at_gaps(pattern.inner(i), max_gap, visit);
  }
}

}  // namespace slab
