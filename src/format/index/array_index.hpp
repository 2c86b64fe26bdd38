// Format specification VII.C, "The Fixed Array Index".
// Format specification VII.D, "The Extensible Array Index".
//
// This is what the two arrays share. Both keep locations by slot, in checksummed data
// blocks; a large data block is split into pages, and a bitmap says which were ever written.
#pragma once

#include <optional>

#include "format/index/chunk_index.hpp"
#include "format/index/slot_numbering.hpp"
#include "format/level_search.hpp"

namespace slab {

class ArrayIndex : public ChunkIndex {
 public:
  ChunkLocation find(Coordinates chunk) final;
  void find_many(std::span<ChunkLookup> lookups, std::size_t& current) final;
  void for_each(ChunkVisitor visit) final;
  void for_each_run(const NodeSizes& sizes, RunVisitor visit) final;

 protected:
  // A page holds consecutive slots.
  struct Page {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    Block entries{};  // It is empty if none of them was written.

    [[nodiscard]] bool holds(std::uint64_t slot) const {
      return slot >= first && slot - first < count;
    }
  };

  // Says what must be read next to find some slots.
  struct Step {
    enum Kind : std::uint8_t {
      known,       // Nothing must be read, since `page` is complete.
      directory,   // The block says where the pages of these slots are, or which were written.
      data_block,  // The block ends in the entries.
      bare_page,   // It has nothing but the entries and a checksum.
    };

    Page page;
    Kind kind = known;
    Address address = kNoAddress;
    std::uint64_t nbytes = 0;  // This leaves out the block's prefix and its checksum.
    std::string_view signature{};
  };

  struct DataBlock {
    Address address;
    std::uint64_t first;
    std::uint64_t count;
    std::uint64_t prefix_nbytes;  // These precede its entries, or the checksum that pages follow.
  };

  ArrayIndex(const Container& file, const DatasetHeader& dataset, int unlimited_axes,
             std::size_t header_nbytes, std::string_view signature);

  [[nodiscard]] const Container& file() const { return file_; }
  [[nodiscard]] std::uint64_t slot_count() const { return numbering_.slot_count(); }
  [[nodiscard]] std::size_t entry_nbytes() const { return format_.nbytes(); }

  // Returns a cursor at the first field in which the two headers differ.
  [[nodiscard]] Cursor header_fields() const { return Cursor(header_, kSharedHeaderNbytes); }

  // Blocks start with a signature, a version, the kind of entry and their header's address. This
  // checks those and the checksum, and returns the `nbytes` in between.
  [[nodiscard]] Block read_block(Address address, std::uint64_t nbytes,
                                 std::string_view signature) const;

  // Returns the step to the page of a paged block that holds `slot`. The bitmap's bits for the
  // block start at `first_bit`.
  [[nodiscard]] Step step_to_page(const DataBlock& block, std::uint64_t page_size,
                                  std::uint64_t slot, const Block& bitmap,
                                  std::uint64_t first_bit) const;

  // Returns the step to a data block that has no pages.
  [[nodiscard]] Step step_to_block(const DataBlock& block, std::string_view signature) const;

  // These two visit the bytes that a block occupies. `nbytes` is as in read_block().
  void visit_block(Address address, std::uint64_t nbytes, std::string_view signature,
                   RunVisitor visit) const;
  void visit_data_block(const DataBlock& block, std::uint64_t page_size, std::string_view signature,
                        RunVisitor visit) const;

 private:
  static constexpr std::size_t kSharedHeaderNbytes = 7;

  // The step's page holds `slot`, which is less than slot_count().
  [[nodiscard]] virtual Step step_to(std::uint64_t slot) const = 0;

  // Keeps the contents of the directory that step_to(slot) asked for, in place of any other.
  virtual void keep_directory(std::uint64_t slot, Block contents) = 0;

  virtual void for_each_block(RunVisitor visit) const = 0;

  [[nodiscard]] std::uint64_t block_nbytes(std::uint64_t contents_nbytes) const;
  [[nodiscard]] Block contents_of(const Block& block, std::uint64_t nbytes,
                                  std::string_view signature) const;
  [[nodiscard]] BlockRange range_of(const Step& step) const;

  // Takes the block that the step asked for. Returns the page, or none if that needs another step.
  std::optional<Page> take_step(const Step& step, const Block& block);

  Page page_of(std::uint64_t slot);
  [[nodiscard]] ChunkLocation location_in(const Page& page, std::uint64_t slot) const;

  const Container& file_;
  SlotNumbering numbering_;
  Block header_;
  LocationFormat format_;
  Page latest_;
};

}  // namespace slab
