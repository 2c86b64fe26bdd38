// Format specification III.G, "Fractal Heap".
//
// Fractal heaps hold the links of large groups, the attributes of objects that have many, and
// shared messages.
//
// Most objects are "managed": they lie at an offset in a doubling table of blocks. A table has rows
// of `width` blocks; rows 0 and 1 have blocks of the starting size, and each later row doubles it.
// Blocks above a certain size are themselves such tables.
#pragma once

#include <vector>

#include "codec/codec.hpp"
#include "format/chunk_location.hpp"
#include "format/container.hpp"

namespace slab {

// A FractalHeap borrows its file and keeps the latest block, so only one thread may use it at a
// time.
class FractalHeap {
 public:
  FractalHeap(const Container& file, Address address);

  [[nodiscard]] std::size_t id_nbytes() const { return id_nbytes_; }
  [[nodiscard]] bool is_filtered() const { return !filters_.empty(); }

  // Returns the object with this heap ID. A huge one may be cut short after `wanted_nbytes`, which
  // saves reading the rest.
  Block object(const Block& id, std::uint64_t wanted_nbytes = ~std::uint64_t{0});

  // Returns the positions of `ids`, sorted by where their objects lie. Taking them in that order
  // reads each block once, whereas an index of hashes would jump from block to block.
  [[nodiscard]] std::vector<std::size_t> order_of(std::span<const Block> ids) const;

  // Visits each run of the file's bytes that the heap occupies, with its index and its free-space
  // manager.
  void for_each_run(RunVisitor visit) const;

  // Fails as "corrupt" if its record of free space is damaged, which only a writer minds.
  void verify_free_space() const;

 private:
  struct DirectBlock {
    ChunkLocation location;
    std::uint64_t heap_offset;
    std::uint64_t nbytes;
  };

  void visit_table(const DirectBlock& table, unsigned rows, RunVisitor visit,
                   WalkBudget& budget) const;
  void visit_huge_objects(RunVisitor visit) const;
  [[nodiscard]] std::uint64_t entries_nbytes(std::uint64_t count) const;
  [[nodiscard]] Block read_table(Address address, unsigned rows) const;
  [[nodiscard]] std::size_t huge_location_nbytes() const;
  Block managed_object(Cursor id);
  [[nodiscard]] Block huge_object(Cursor id, std::uint64_t wanted_nbytes) const;
  [[nodiscard]] DirectBlock find_direct_block(std::uint64_t heap_offset) const;
  [[nodiscard]] Block kept_direct_block(const DirectBlock& block) const;
  [[nodiscard]] Block read_direct_block(const DirectBlock& block) const;
  [[nodiscard]] Block unfiltered(const ChunkLocation& location, std::uint64_t nbytes) const;
  [[nodiscard]] ChunkLocation read_location(Cursor& cursor, bool has_nbytes) const;
  void expect_block_prefix(Cursor& cursor, std::string_view signature, std::uint64_t offset) const;

  const Container& file_;
  Address address_;
  std::uint64_t header_nbytes_;
  Address free_space_;
  std::size_t id_nbytes_;
  bool blocks_have_checksums_;
  Address huge_index_;
  std::uint64_t width_;
  std::uint64_t start_nbytes_;
  unsigned direct_rows_;  // This many rows of a table have blocks that hold objects.
  std::size_t offset_nbytes_;
  std::size_t length_nbytes_;
  ChunkLocation root_;
  unsigned root_rows_;  // This is 0 if the root is itself a direct block.
  std::vector<Filter> filters_;

  Block latest_block_;
  std::uint64_t latest_offset_ = 0;
};

}  // namespace slab
