#pragma once

#include "query/merge/row_block.hpp"
#include "read/read.hpp"

namespace slab {

// Reads a table block by block, and checks that it is sorted.
class MergeInput {
 public:
  // A block may be so many times its usual size, if then a chunk need not be decoded twice.
  static constexpr Index kMaxOversize = 3;

  // Borrows its arguments. A block has about `block_nbytes`, or one row.
  MergeInput(const Table& table, const MaskDatasets& masks, const MergeSchema& schema,
             std::uint64_t block_nbytes, int threads);

  [[nodiscard]] Index row_count() const { return row_count_; }

  // Returns null after the last block. Fails if a row is out of order, or lacks a key.
  std::shared_ptr<const RowBlock> next_block();

 private:
  [[nodiscard]] Interval next_rows() const;
  [[nodiscard]] Column read_rows();
  [[nodiscard]] std::vector<RowMask> read_masks(Index count) const;
  void require_keys(const RowBlock& block) const;
  void check_order(const RowBlock& block) const;

  const Table& table_;
  const MaskDatasets& masks_;
  const MergeSchema& schema_;
  TypePtr type_;
  std::vector<Projection> projections_;
  std::uint64_t block_nbytes_;
  ReadOptions options_;
  Index row_count_;
  Index chunk_rows_ = 1;  // The longest chunk that is decoded whole has so many rows.
  Index max_rows_ = 0;    // A block has so many rows, unless strings or lists cut it short.
  Index wanted_rows_ = 0;
  Index next_row_ = 0;
  std::shared_ptr<const RowBlock> latest_;
};

}  // namespace slab
