#pragma once

#include <cstddef>
#include <vector>

#include "select/pattern.hpp"

namespace slab {

// A PieceList holds a run of pieces, in flat arrays that are reused from one run to the next. A
// piece is one tile's share of a transfer: the coordinates of its chunk (counted in chunks), and
// one or more patterns. A pattern's memory side counts ordinals: places in the selection's own
// order.
class PieceList {
 public:
  void clear() {
    chunks_.clear();
    piece_ends_.clear();
    patterns_.clear();
    loops_.clear();
    element_count_ = 0;
  }

  // Adds a pattern to the piece being built.
  void add_pattern(const Pattern& pattern) {
    patterns_.push_back(
        {pattern.chunk_offset, pattern.memory_offset, loops_.size(), pattern.loops.size()});
    for (const Loop& loop : pattern.loops) loops_.push_back(loop);
    element_count_ += pattern.size();
  }

  // Ends the piece being built, which lies in this chunk.
  void end_piece(Coordinates chunk) {
    rank_ = chunk.size();
    for (const Index coordinate : chunk) chunks_.push_back(coordinate);
    piece_ends_.push_back(patterns_.size());
  }

  // Copies one piece of another list. Its listed loops still point to the same pairs.
  void append(const PieceList& other, std::size_t piece) {
    other.for_each_pattern(piece, [this](const Pattern& pattern) { add_pattern(pattern); });
    end_piece(other.chunk(piece));
  }

  [[nodiscard]] std::size_t size() const { return piece_ends_.size(); }
  [[nodiscard]] Index element_count() const { return element_count_; }
  [[nodiscard]] std::size_t pattern_count() const { return patterns_.size(); }

  // Returns the memory that the list holds, which clear() does not free.
  [[nodiscard]] std::size_t held_nbytes() const {
    return (chunks_.capacity() + piece_ends_.capacity()) * sizeof(Index) +
           patterns_.capacity() * sizeof(Stored) + loops_.capacity() * sizeof(Loop);
  }

  [[nodiscard]] Coordinates chunk(std::size_t piece) const {
    return {chunks_.data() + piece * rank_, rank_};
  }

  template <class Visit>
  void for_each_pattern(std::size_t piece, const Visit& visit) const {
    for (std::size_t i = piece == 0 ? 0 : piece_ends_[piece - 1]; i < piece_ends_[piece]; ++i) {
      const Stored& stored = patterns_[i];
      visit(Pattern{stored.chunk_offset,
                    stored.memory_offset,
                    {loops_.data() + stored.first_loop, stored.loop_count}});
    }
  }

 private:
  struct Stored {
    Index chunk_offset;
    Index memory_offset;
    std::size_t first_loop;
    std::size_t loop_count;
  };

  std::size_t rank_ = 0;
  Index element_count_ = 0;
  std::vector<Index> chunks_;
  std::vector<std::size_t> piece_ends_;
  std::vector<Stored> patterns_;
  std::vector<Loop> loops_;
};

}  // namespace slab
