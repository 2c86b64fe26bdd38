// Format specification VII.C, "The Fixed Array Index".
// Format specification VII.D, "The Extensible Array Index".
//
// What the fixed and the extensible array share. Both keep locations by slot, in checksummed data
// blocks; a large data block is split into pages, and a bitmap says which were ever written.
#pragma once

#include "format/index/chunk_index.hpp"
#include "format/index/slot_numbering.hpp"

namespace slab {

class ArrayIndex : public ChunkIndex {
 public:
  ChunkLocation find(Coordinates chunk) final;
  void for_each(ChunkVisitor visit) final;
  void for_each_run(const NodeSizes& sizes, RunVisitor visit) final;

 protected:
  // Consecutive slots.
  struct Page {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    Block entries{};  // Empty if none of them was written.
  };

  struct DataBlock {
    Address address;
    std::uint64_t first;
    std::uint64_t count;
    std::uint64_t prefix_nbytes;  // Before its entries, or before the checksum that pages follow.
  };

  ArrayIndex(const Container& file, const DatasetHeader& dataset, int unlimited_axes,
             std::size_t header_nbytes, std::string_view signature);

  [[nodiscard]] const Container& file() const { return file_; }
  [[nodiscard]] std::uint64_t slot_count() const { return numbering_.slot_count(); }
  [[nodiscard]] std::size_t entry_nbytes() const { return format_.nbytes(); }

  // At the first field in which the two headers differ.
  [[nodiscard]] Cursor header_fields() const { return Cursor(header_, kSharedHeaderNbytes); }

  // Blocks start with a signature, a version, the kind of entry and their header's address. This
  // checks those and the checksum, and returns the `nbytes` in between.
  [[nodiscard]] Block read_block(Address address, std::uint64_t nbytes,
                                 std::string_view signature) const;

  // The page of a paged block that holds `slot`. The bitmap's bits for the block start at
  // `first_bit`.
  [[nodiscard]] Page read_page(const DataBlock& block, std::uint64_t page_size, std::uint64_t slot,
                               const Block& bitmap, std::uint64_t first_bit) const;

  // With `nbytes` as in read_block.
  void visit_block(Address address, std::uint64_t nbytes, std::string_view signature,
                   RunVisitor visit) const;
  void visit_data_block(const DataBlock& block, std::uint64_t page_size, std::string_view signature,
                        RunVisitor visit) const;

 private:
  static constexpr std::size_t kSharedHeaderNbytes = 7;

  // The result holds `slot`, which is less than slot_count().
  virtual Page page_of(std::uint64_t slot) = 0;

  virtual void for_each_block(RunVisitor visit) const = 0;

  const Container& file_;
  SlotNumbering numbering_;
  Block header_;
  LocationFormat format_;
  Page latest_;
};

}  // namespace slab
