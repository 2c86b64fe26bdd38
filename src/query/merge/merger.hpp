// The pipeline of `merge`. Only the keys go through the loser tree, as 64-bit ranks; each column is
// then gathered by itself.
//
//     inputs ─ read blocks ─▶ ranks ─ loser tree ─▶ (block, row) pairs ─ take ─▶ columns
#pragma once

#include "query/merge/loser_tree.hpp"
#include "query/merge/merge_input.hpp"

namespace slab {

// Both lists have an entry for each of the schema's members.
struct MergedRows {
  std::vector<Column> columns;
  std::vector<Buffer> masks;  // A mask is empty unless its member may be missing.
};

class Merger {
 public:
  // Borrows its arguments. The inputs' current blocks have about `input_nbytes` in all. It reports
  // progress in rows, but not the end.
  Merger(Tables tables, const MergeSchema& schema, std::uint64_t input_nbytes,
         const WorkOptions& options);

  [[nodiscard]] Index row_count() const { return row_count_; }

  // Returns the next `max_rows` rows; so many must be left. If strings and lists make them larger
  // than the inputs' blocks, it stops short at a multiple of 8.
  MergedRows next(Index max_rows);

 private:
  void report_progress() const;
  [[nodiscard]] LoserTree::Cursor advance(std::size_t input);
  [[nodiscard]] Buffer mask_of(std::size_t member, std::span<const RowAddress> rows) const;
  [[nodiscard]] MergedRows gather(std::span<const RowAddress> rows) const;

  const MergeSchema& schema_;
  std::uint64_t input_nbytes_;
  const WorkOptions& options_;
  std::deque<MergeInput> inputs_;
  Index row_count_ = 0;
  Index rows_done_ = 0;
  std::vector<std::shared_ptr<const RowBlock>> current_;  // Each input has one entry.
  std::vector<std::shared_ptr<const RowBlock>> sources_;  // The rows in hand lie in these.
  std::optional<LoserTree> tree_;
  Buffer addresses_;
};

// Merges sorted tables into one column in memory. Of equal rows, the earlier table's comes first.
// Progress counts rows.
Column merge(Tables tables, std::span<const SortKey> keys, const WorkOptions& options);

}  // namespace slab
