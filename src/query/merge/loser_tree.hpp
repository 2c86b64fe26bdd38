// A tree of losers: it finds the least of k rows with log2(k) comparisons for each one taken.
#pragma once

#include <vector>

#include "query/merge/row_block.hpp"
#include "query/take.hpp"

namespace slab {

class LoserTree {
 public:
  // Where an input stands. With no block, it has ended.
  struct Cursor {
    const RowBlock* block = nullptr;
    RowAddress next{};  // Its source is the caller's number for the block.
  };

  LoserTree(std::vector<Cursor> cursors, bool is_ordered_by_rank);

  // Fills `out` with the next rows, until it is full or an input's block is used up, and returns
  // how many. Some input has not ended.
  std::size_t take_rows(std::span<RowAddress> out);

  // If a block is used up, its input must get the next before any more rows are taken.
  [[nodiscard]] std::optional<std::size_t> input_needing_block() const;
  void supply(const Cursor& cursor);

  void renumber(std::size_t input, std::uint32_t source) { cursors_[input].next.source = source; }

 private:
  // Of equal rows, the earlier input's wins. One that has ended has k added, and so never does.
  struct Entry {
    std::uint64_t rank;
    std::uint64_t input;
  };

  [[nodiscard]] Entry entry_of(std::size_t input) const;
  [[nodiscard]] bool beats(const Entry& a, const Entry& b) const;
  Entry play(std::size_t node);
  void replay(std::size_t input);

  std::vector<Cursor> cursors_;
  bool is_ordered_by_rank_;

  // The winner, and then a heap of each match's loser. Input i enters at node k + i.
  std::vector<Entry> nodes_;
};

}  // namespace slab
