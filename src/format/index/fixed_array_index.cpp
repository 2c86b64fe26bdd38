// Format specification VII.C, "The Fixed Array Index".
//
// This index serves datasets with no unlimited axis. It has one data block, which holds its own
// bitmap if it is paged.

#include "format/index/array_index.hpp"

namespace slab {
namespace {

class FixedArrayIndex final : public ArrayIndex {
 public:
  FixedArrayIndex(const Container& file, const DatasetHeader& dataset)
      : ArrayIndex(file, dataset, 0, 1 + file.widths().length + file.widths().address, "FAHD") {
    Cursor cursor = header_fields();
    const unsigned page_bits = cursor.u8();
    block_.count = cursor.length();
    block_.address = cursor.address();
    if (page_bits > 32 || block_.count < slot_count() || block_.count >> 56 != 0) {
      cursor.block().reject("expected an array of {} chunks, found {} in pages of 2^{}",
                            slot_count(), block_.count, page_bits);
    }
    page_size_ = std::uint64_t{1} << page_bits;
    if (block_.count > page_size_) block_.prefix_nbytes = ceil_div(block_.count, 8 * page_size_);
  }

 private:
  [[nodiscard]] Step step_to(std::uint64_t slot) const override {
    if (block_.address == kNoAddress || block_.count <= page_size_)
      return step_to_block(block_, "FADB");
    if (bitmap_.bytes.empty()) {
      return {{0, block_.count}, Step::directory, block_.address, block_.prefix_nbytes, "FADB"};
    }
    return step_to_page(block_, page_size_, slot, bitmap_, 0);
  }

  void keep_directory(std::uint64_t /*slot*/, Block contents) override {
    bitmap_ = std::move(contents);
  }

  void for_each_block(RunVisitor visit) const override {
    visit_data_block(block_, page_size_, "FADB", visit);
  }

  DataBlock block_{};
  std::uint64_t page_size_;
  Block bitmap_;
};

}  // namespace

std::unique_ptr<ChunkIndex> open_fixed_array_index(const Container& file,
                                                   const DatasetHeader& dataset) {
  return std::make_unique<FixedArrayIndex>(file, dataset);
}

}  // namespace slab
