// The pipeline of `merge`. Only the keys go through the tournament; each column is then gathered by
// itself.
//
//     inputs ─ read blocks ─▶ ranks ─ tournament ─▶ (block, row) pairs ─ take ─▶ columns
#pragma once

#include "query/merge/loser_tree.hpp"
#include "query/merge/merge_input.hpp"

namespace slab {

struct MergedRows {
  std::vector<Column> columns;  // For each of the schema's members.
  std::vector<Buffer> masks;    // Likewise; empty unless the member may be missing.
};

class Merger {
 public:
  // Borrows its arguments. The inputs' current blocks have about `input_nbytes` in all. It reports
  // progress in rows, but not the end.
  Merger(Tables tables, const MergeSchema& schema, std::uint64_t input_nbytes,
         const WorkOptions& options);

  [[nodiscard]] Index row_count() const { return row_count_; }

  // At most `max_rows`, which must be left. If strings and lists make them larger than the inputs'
  // blocks, it stops short at a multiple of 8.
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
  std::vector<std::shared_ptr<const RowBlock>> current_;  // For each input.
  std::vector<std::shared_ptr<const RowBlock>> sources_;  // All that the rows in hand lie in.
  std::optional<LoserTree> tree_;
  Buffer addresses_;
};

// All rows in memory. Progress counts rows.
Column merge(Tables tables, std::span<const SortKey> keys, const WorkOptions& options);

}  // namespace slab
