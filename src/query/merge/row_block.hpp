// Consecutive rows of one input of a merge, and their order.
#pragma once

#include <compare>
#include <string_view>
#include <vector>

#include "query/merge/merge_schema.hpp"

namespace slab {

class RowBlock {
 public:
  // `rows` is a compound of some of the schema's members, in their order, and there is a mask for
  // each member. Borrows the schema.
  RowBlock(const MergeSchema& schema, Column rows, std::vector<RowMask> masks);
  RowBlock(const RowBlock&) = delete;
  RowBlock& operator=(const RowBlock&) = delete;
  ~RowBlock() = default;

  [[nodiscard]] Index count() const { return rows_.count; }
  [[nodiscard]] std::uint64_t nbytes() const;

  // Returns null if the input lacks that member.
  [[nodiscard]] const Column* column(std::size_t member) const { return columns_[member]; }

  // Returns whether the input has a value in that row.
  [[nodiscard]] bool is_valid(std::size_t member, Index row) const {
    return columns_[member] != nullptr && masks_[member].is_valid(row);
  }

  // Returns a rank for each row: a number that is ordered as the row's key is. A string's rank
  // holds only its first 8 bytes.
  [[nodiscard]] const std::uint64_t* ranks(std::size_t key) const {
    return reinterpret_cast<const std::uint64_t*>(ranks_[key].data());
  }

  // Returns whether the ranks of the first key alone decide the order of any two rows.
  static bool is_ordered_by_rank(const MergeSchema& schema);

  [[nodiscard]] std::strong_ordering compare(Index row, const RowBlock& other,
                                             Index other_row) const;

 private:
  const MergeSchema& schema_;
  Column rows_;
  std::vector<RowMask> masks_;
  std::vector<const Column*> columns_;
  std::vector<Buffer> ranks_;
};

}  // namespace slab
