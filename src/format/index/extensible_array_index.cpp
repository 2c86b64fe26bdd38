// Format specification VII.D, "The Extensible Array Index".
//
// This index serves datasets with one unlimited axis.
//
// The first few slots lie in the index block. The rest come in generations that double: generation
// g has 2^floor(g / 2) data blocks of m * 2^ceil(g / 2) slots, and so starts at m * (2^g - 1). The
// index block points straight to the data blocks of the early generations, and for each later one
// to a super block that does. The specification calls that a secondary block.

#include <bit>

#include "format/index/array_index.hpp"

namespace slab {
namespace {

class ExtensibleArrayIndex final : public ArrayIndex {
 public:
  ExtensibleArrayIndex(const Container& file, const DatasetHeader& dataset)
      : ArrayIndex(file, dataset, 1, 5 + 6 * file.widths().length + file.widths().address, "EAHD") {
    Cursor cursor = header_fields();
    const unsigned slot_bits = cursor.u8();
    own_slots_ = cursor.u8();
    least_block_size_ = cursor.u8();
    const unsigned least_super_block_size = cursor.u8();
    const unsigned page_bits = cursor.u8();
    cursor.skip(4 * file.widths().length);  // These are statistics.
    used_slots_ = cursor.length();
    cursor.skip(file.widths().length);
    index_address_ = cursor.address();

    generations_ = 1 + static_cast<int>(slot_bits) - std::countr_zero(least_block_size_);
    early_generations_ = 2 * std::countr_zero(least_super_block_size);
    if (!std::has_single_bit(least_block_size_) || !std::has_single_bit(least_super_block_size) ||
        slot_bits > 56 || page_bits > 32 || generations_ < early_generations_ ||
        used_slots_ > std::uint64_t{1} << slot_bits) {
      cursor.block().reject("an array cannot have {} of 2^{} slots, in blocks of at least {}",
                            used_slots_, slot_bits, least_block_size_);
    }
    page_size_ = std::uint64_t{1} << page_bits;
    offset_nbytes_ = ceil_div(slot_bits, 8);
    early_blocks_ = 2 * (least_super_block_size - 1);
    if (index_address_ == kNoAddress) {
      used_slots_ = 0;
    } else {
      index_block_ =
          read_block(index_address_,
                     pointer_position(early_blocks_ + generations_ - early_generations_), "EAIB");
    }
  }

 private:
  [[nodiscard]] std::uint64_t pointer_position(std::uint64_t i) const {
    return own_slots_ * entry_nbytes() + i * file().widths().address;
  }
  [[nodiscard]] Address pointer(std::uint64_t i) const {
    return Cursor(index_block_, pointer_position(i)).address();
  }

  // Requires that the slot is not one of the index block's own.
  [[nodiscard]] int generation_of(std::uint64_t slot) const {
    return static_cast<int>(std::bit_width((slot - own_slots_) / least_block_size_ + 1)) - 1;
  }

  [[nodiscard]] Step step_to(std::uint64_t slot) const override {
    if (slot >= used_slots_) return {{slot, slot_count() - slot}};
    if (slot < own_slots_) {
      return {{0, own_slots_, index_block_.part(0, pointer_position(0), "entries")}};
    }

    const int generation = generation_of(slot);
    const std::uint64_t start = own_slots_ + (least_block_size_ << generation) - least_block_size_;
    const std::uint64_t block_count = std::uint64_t{1} << (generation / 2);
    const std::uint64_t block_size = least_block_size_ << ((generation + 1) / 2);
    const std::uint64_t number = (slot - start) / block_size;
    DataBlock block{kNoAddress, start + number * block_size, block_size, offset_nbytes_};
    if (generation < early_generations_) {
      const std::uint64_t earlier = (generation % 2 == 0 ? 2 : 3) * block_count - 2;
      block.address = pointer(earlier + number);
      return step_to_block(block, "EADB");
    }

    const Address super_address = pointer(early_blocks_ + generation - early_generations_);
    const Page whole_generation{start, block_count * block_size};
    if (super_address == kNoAddress) return {whole_generation};
    const std::uint64_t pages = pages_in(block_size);
    const std::uint64_t pointers_at = pointers_position(block_count, block_size);
    const std::size_t width = file().widths().address;
    if (generation != super_block_generation_) {
      return {whole_generation, Step::directory, super_address, pointers_at + block_count * width,
              "EASB"};
    }
    block.address = Cursor(super_block_, pointers_at + number * width).address();
    if (pages == 0 || block.address == kNoAddress) return step_to_block(block, "EADB");
    return step_to_page(block, page_size_, slot, super_block_, 8 * offset_nbytes_ + number * pages);
  }

  void keep_directory(std::uint64_t slot, Block contents) override {
    super_block_ = std::move(contents);
    super_block_generation_ = generation_of(slot);
  }

  void for_each_block(RunVisitor visit) const override {
    if (index_address_ == kNoAddress) return;
    visit_block(index_address_, index_block_.bytes.size(), "EAIB", visit);
    Cursor own(index_block_, pointer_position(0));
    for (int generation = 0; generation < generations_; ++generation) {
      const std::uint64_t block_count = std::uint64_t{1} << (generation / 2);
      const std::uint64_t block_size = least_block_size_ << ((generation + 1) / 2);
      const auto visit_all = [&](Cursor& pointers) {
        for (std::uint64_t i = 0; i < block_count; ++i) {
          visit_data_block({pointers.address(), 0, block_size, offset_nbytes_}, page_size_, "EADB",
                           visit);
        }
      };
      if (generation < early_generations_) {
        visit_all(own);
      } else if (const Address address = own.address(); address != kNoAddress) {
        const std::uint64_t pointers_at = pointers_position(block_count, block_size);
        const std::uint64_t nbytes = pointers_at + block_count * file().widths().address;
        visit_block(address, nbytes, "EASB", visit);
        const Block super_block = read_block(address, nbytes, "EASB");
        Cursor pointers(super_block, pointers_at);
        visit_all(pointers);
      }
    }
  }

  [[nodiscard]] std::uint64_t pages_in(std::uint64_t block_size) const {
    return block_size > page_size_ ? block_size / page_size_ : 0;
  }

  // Returns where the pointers start in a super block. They follow the bitmaps.
  [[nodiscard]] std::uint64_t pointers_position(std::uint64_t block_count,
                                                std::uint64_t block_size) const {
    return offset_nbytes_ + block_count * ceil_div(pages_in(block_size), 8);
  }

  std::uint64_t own_slots_;
  std::uint64_t used_slots_;
  std::uint64_t least_block_size_;  // The formulas above call it m.
  std::uint64_t page_size_;
  std::uint64_t offset_nbytes_;  // Super blocks and data blocks repeat their first slot.
  int generations_;
  int early_generations_;
  std::uint64_t early_blocks_;

  Address index_address_;
  Block index_block_;
  Block super_block_;
  int super_block_generation_ = -1;
};

}  // namespace

std::unique_ptr<ChunkIndex> open_extensible_array_index(const Container& file,
                                                        const DatasetHeader& dataset) {
  return std::make_unique<ExtensibleArrayIndex>(file, dataset);
}

}  // namespace slab
