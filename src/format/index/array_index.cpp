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
  cursor.skip(1);  // It says whether the chunks are filtered, which the entry's size tells too.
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
  if (!latest_.holds(slot)) latest_ = page_of(slot);
  return location_in(latest_, slot);
}

void ArrayIndex::find_many(std::span<ChunkLookup> lookups, std::size_t& current) {
  const auto slot_of = [this](const ChunkLookup& lookup) {
    return numbering_.slot_of(lookup.chunk);
  };
  if (!std::ranges::is_sorted(lookups, {}, slot_of)) std::ranges::sort(lookups, {}, slot_of);

  LevelSearch<Step> search(file_, kArrayBlock, Checksum::trailing, current);
  const auto find_in = [&](const Page& page, KeyRange keys) {
    for (std::size_t i = keys.begin; i < keys.end; ++i) {
      current = i;
      lookups[i].location = location_in(page, slot_of(lookups[i]));
    }
    latest_ = page;  // The next look-ups are likely to start here.
  };
  const auto divide = [&](KeyRange keys) {
    while (keys.begin < keys.end) {
      current = keys.begin;
      const std::uint64_t slot = slot_of(lookups[current]);
      const Step step = latest_.holds(slot) ? Step{latest_} : step_to(slot);
      const KeyRange group =
          keys.first_group([&](std::size_t i) { return step.page.holds(slot_of(lookups[i])); });
      step.kind == Step::known ? find_in(step.page, group)
                               : search.want(range_of(step), step, group);
      keys.begin = group.end;
    }
  };
  divide({0, lookups.size()});
  search.run([&](const Step& step, KeyRange keys, const Block& block) {
    const std::optional<Page> page = take_step(step, block);
    page ? find_in(*page, keys) : divide(keys);
  });
}

ChunkLocation ArrayIndex::location_in(const Page& page, std::uint64_t slot) const {
  if (page.entries.bytes.empty()) return {};
  Cursor cursor(page.entries, (slot - page.first) * format_.nbytes());
  return format_.read(cursor);
}

ArrayIndex::Page ArrayIndex::page_of(std::uint64_t slot) {
  for (;;) {
    Step step = step_to(slot);
    if (step.kind == Step::known) return std::move(step.page);
    const BlockRange range = range_of(step);
    auto page = take_step(step, file_.checksummed_block(range.address, range.nbytes, kArrayBlock));
    if (page) return *std::move(page);
  }
}

BlockRange ArrayIndex::range_of(const Step& step) const {
  return {step.address,
          step.kind == Step::bare_page ? step.nbytes + kChecksumNbytes : block_nbytes(step.nbytes)};
}

std::optional<ArrayIndex::Page> ArrayIndex::take_step(const Step& step, const Block& block) {
  const Page& page = step.page;
  if (step.kind == Step::bare_page) {
    return Page{page.first, page.count, block.part(0, step.nbytes, kArrayBlock)};
  }
  Block contents = contents_of(block, step.nbytes, step.signature);
  if (step.kind == Step::directory) {
    keep_directory(page.first, std::move(contents));
    return std::nullopt;
  }
  const std::uint64_t nbytes = page.count * entry_nbytes();
  return Page{page.first, page.count, contents.part(step.nbytes - nbytes, nbytes, kArrayBlock)};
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
  visit(address, block_nbytes(contents.bytes.size()));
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

std::uint64_t ArrayIndex::block_nbytes(std::uint64_t contents_nbytes) const {
  return 6 + file_.widths().address + contents_nbytes + kChecksumNbytes;
}

Block ArrayIndex::read_block(Address address, std::uint64_t nbytes,
                             std::string_view signature) const {
  return contents_of(file_.checksummed_block(address, block_nbytes(nbytes), kArrayBlock), nbytes,
                     signature);
}

Block ArrayIndex::contents_of(const Block& block, std::uint64_t nbytes,
                              std::string_view signature) const {
  Cursor cursor(block);
  cursor.expect_signature(signature);
  cursor.expect_version(0, 0);
  cursor.skip(1);
  if (cursor.address() != header_.address) {
    block.reject("it does not belong to the array at address {}", header_.address);
  }
  return cursor.sub_block(nbytes, kArrayBlock);
}

ArrayIndex::Step ArrayIndex::step_to_block(const DataBlock& block,
                                           std::string_view signature) const {
  const Page page{block.first, block.count};
  if (block.address == kNoAddress) return {page};
  return {page, Step::data_block, block.address, block.prefix_nbytes + block.count * entry_nbytes(),
          signature};
}

ArrayIndex::Step ArrayIndex::step_to_page(const DataBlock& block, std::uint64_t page_size,
                                          std::uint64_t slot, const Block& bitmap,
                                          std::uint64_t first_bit) const {
  const std::uint64_t number = (slot - block.first) / page_size;
  const Page page{block.first + number * page_size,
                  std::min(page_size, block.count - number * page_size)};
  const std::uint64_t bit = first_bit + number;
  if ((Cursor(bitmap, bit / 8).u8() & 0x80U >> bit % 8) == 0) return {page};

  const std::uint64_t offset =
      block_nbytes(block.prefix_nbytes) + number * (page_size * format_.nbytes() + kChecksumNbytes);
  file_.check_range(block.address, offset, kArrayBlock);
  return {page, Step::bare_page, block.address + offset, page.count * format_.nbytes()};
}

}  // namespace slab
