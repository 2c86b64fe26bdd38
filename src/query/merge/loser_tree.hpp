// Finds the least of the next rows of k sorted inputs, again and again, with log2(k) comparisons
// for each row that it takes.
//
// The inputs play a knockout tournament, which the least row wins. Each inner node of the tree
// keeps the loser of its match. When the winner is taken, only its own input has a new row, and
// that row has to replay just the matches on the path to the root, against the losers that wait
// there.
#pragma once

#include <vector>

#include "query/merge/row_block.hpp"
#include "values/take.hpp"

namespace slab {

class LoserTree {
 public:
  // The next row of an input. If it has no block, the input has ended.
  struct Cursor {
    const RowBlock* block = nullptr;
    RowAddress next{};  // Its source is the caller's number for the block.
  };

  // Takes a cursor for each input, and borrows their blocks. The flag is what
  // RowBlock::is_ordered_by_rank() returns.
  LoserTree(std::vector<Cursor> cursors, bool is_ordered_by_rank);

  // Fills `out` with the next rows, until it is full or an input's block is used up, and returns
  // how many. At least one input must have rows left.
  std::size_t take_rows(std::span<RowAddress> out);

  // Returns the input whose block is used up, if there is one. Then supply() must give that input's
  // next cursor before any more rows are taken.
  [[nodiscard]] std::optional<std::size_t> input_needing_block() const;
  void supply(const Cursor& cursor);

  // Changes the caller's number for an input's current block.
  void renumber(std::size_t input, std::uint32_t source) { cursors_[input].next.source = source; }

 private:
  // Of equal rows, the earlier input's wins. An input that has ended has k added to its number, and
  // so never wins.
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

  // Node 0 holds the winner. The others form a binary heap, and each holds its match's loser. Input
  // i enters at node k + i.
  std::vector<Entry> nodes_;
};

}  // namespace slab
