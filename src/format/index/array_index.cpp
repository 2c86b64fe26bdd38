#include "format/index/array_index.hpp"

#include <algorithm>

#include "format/checksum.hpp"

namespace slab {
namespace {

constexpr const char* kArrayBlock = "chunk array block";

std::size_t read_entry_nbytes(const Block& header, std::string_view signature) {
  Cursor cursor(header);
  cursor.expect_signature(signature);
  cursor.expect_version(0, 0);
  cursor.skip(1);  // Whether the chunks are filtered, which the entry's size tells too.
  return cursor.u8();
}

}  // namespace

ArrayIndex::ArrayIndex(const Container& file, const DatasetHeader& dataset, int unlimited_axes,
                       std::size_t header_nbytes, std::string_view signature)
    : file_(file),
      numbering_(dataset, unlimited_axes),
      header_(file.checksummed_block(dataset.layout.address,
                                     kSharedHeaderNbytes + header_nbytes + kChecksumNbytes,
                                     "chunk array header")),
      format_(dataset, read_entry_nbytes(header_, signature), header_) {}

ChunkLocation ArrayIndex::find(Coordinates chunk) {
  const std::uint64_t slot = numbering_.slot_of(chunk);
  if (slot < latest_.first || slot - latest_.first >= latest_.count) latest_ = page_of(slot);
  if (latest_.entries.bytes.empty()) return {};
  Cursor cursor(latest_.entries, (slot - latest_.first) * format_.nbytes());
  return format_.read(cursor);
}

void ArrayIndex::for_each(ChunkVisitor visit) {
  WalkBudget budget(file_);
  for (std::uint64_t slot = 0; slot < slot_count();) {
    const Page page = page_of(slot);
    const std::uint64_t end = page.first + std::min(page.count, slot_count() - page.first);
    budget.spend(header_, page.entries.bytes.size() + 1);
    for (Cursor cursor(page.entries); cursor.remaining() > 0 && slot < end; ++slot) {
      const ChunkLocation location = format_.read(cursor);
      if (location.is_written()) visit(numbering_.chunk_of(slot), location);
    }
    slot = end;
  }
}

void ArrayIndex::for_each_run(const NodeSizes& /*sizes*/, RunVisitor visit) {
  WalkBudget budget(file_);
  visit(header_.address, header_.bytes.size());
  for_each_block([&](Address address, std::uint64_t nbytes) {
    budget.spend(header_, nbytes);
    visit(address, nbytes);
  });
}

void ArrayIndex::visit_block(Address address, std::uint64_t nbytes, std::string_view signature,
                             RunVisitor visit) const {
  const Block contents = read_block(address, nbytes, signature);
  visit(address, 6 + file_.widths().address + contents.bytes.size() + kChecksumNbytes);
}

void ArrayIndex::visit_data_block(const DataBlock& block, std::uint64_t page_size,
                                  std::string_view signature, RunVisitor visit) const {
  if (block.address == kNoAddress) return;
  const std::uint64_t entries_nbytes = block.count * entry_nbytes();
  if (block.count <= page_size) {
    return visit_block(block.address, block.prefix_nbytes + entries_nbytes, signature, visit);
  }
  visit_block(block.address, block.prefix_nbytes, signature,
              [&](Address address, std::uint64_t nbytes) {
                visit(address,
                      nbytes + entries_nbytes + ceil_div(block.count, page_size) * kChecksumNbytes);
              });
}

Block ArrayIndex::read_block(Address address, std::uint64_t nbytes,
                             std::string_view signature) const {
  const Block block = file_.checksummed_block(
      address, 6 + file_.widths().address + nbytes + kChecksumNbytes, kArrayBlock);
  Cursor cursor(block);
  cursor.expect_signature(signature);
  cursor.expect_version(0, 0);
  cursor.skip(1);
  if (cursor.address() != header_.address) {
    block.reject("it does not belong to the array at address {}", header_.address);
  }
  return cursor.sub_block(nbytes, kArrayBlock);
}

ArrayIndex::Page ArrayIndex::read_page(const DataBlock& block, std::uint64_t page_size,
                                       std::uint64_t slot, const Block& bitmap,
                                       std::uint64_t first_bit) const {
  const std::uint64_t number = (slot - block.first) / page_size;
  Page page{block.first + number * page_size,
            std::min(page_size, block.count - number * page_size)};
  const std::uint64_t bit = first_bit + number;
  if ((Cursor(bitmap, bit / 8).u8() & 0x80U >> bit % 8) == 0) return page;

  const std::uint64_t offset = 6 + file_.widths().address + block.prefix_nbytes + kChecksumNbytes +
                               number * (page_size * format_.nbytes() + kChecksumNbytes);
  const std::uint64_t nbytes = page.count * format_.nbytes();
  file_.check_range(block.address, offset, kArrayBlock);
  page.entries =
      file_.checksummed_block(block.address + offset, nbytes + kChecksumNbytes, kArrayBlock)
          .part(0, nbytes, kArrayBlock);
  return page;
}

}  // namespace slab
