#include "format/fractal_heap.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "codec/pipeline/pipeline.hpp"
#include "format/btree_v2.hpp"
#include "format/checksum.hpp"
#include "format/filter_message.hpp"
#include "format/free_space.hpp"

namespace slab {
namespace {

// Only a large heap has direct blocks of this size.
constexpr std::uint64_t kLeastKeptNbytes = 64 * kKiB;

struct KeptHeapBlock {
  Block block;
  Address heap;
  std::uint64_t heap_offset;

  [[nodiscard]] std::size_t kept_nbytes() const { return block.bytes.size(); }
};

constexpr const char* kHeader = "fractal heap header";
constexpr const char* kObject = "fractal heap object";

unsigned log2_of(std::uint64_t value) {
  return static_cast<unsigned>(std::bit_width(value | 1U)) - 1;
}

}  // namespace

FractalHeap::FractalHeap(const Container& file, Address address) : file_(file), address_(address) {
  const Widths widths = file.widths();
  const Block start = file.block(address, 9, kHeader);
  Cursor prefix(start);
  prefix.expect_signature("FRHP");
  prefix.expect_version(0, 0);
  id_nbytes_ = prefix.u16();
  const std::size_t filters_nbytes = prefix.u16();
  header_nbytes_ = 22 + 12 * widths.length + 3 * widths.address + kChecksumNbytes +
                   (filters_nbytes > 0 ? widths.length + 4 + filters_nbytes : 0);

  const Block header = file.checksummed_block(address, header_nbytes_, kHeader);
  Cursor cursor(header, prefix.position());
  blocks_have_checksums_ = (cursor.u8() & 2U) != 0;
  const std::uint64_t max_managed_nbytes = cursor.u32();
  cursor.skip(widths.length);
  huge_index_ = cursor.address();
  cursor.skip(widths.length);
  free_space_ = cursor.address();
  cursor.skip(8 * widths.length);  // Statistics.
  width_ = cursor.u16();
  start_nbytes_ = cursor.length();
  const std::uint64_t max_direct_nbytes = cursor.length();
  const unsigned offset_bits = cursor.u16();
  cursor.skip(2);
  root_.address = cursor.address();
  root_rows_ = cursor.u16();
  if (filters_nbytes > 0) {
    root_.nbytes = cursor.length();
    root_.skipped_filters = cursor.u32();
    filters_ = parse_filters(cursor.sub_block(filters_nbytes, kHeader));
  }
  if (!std::has_single_bit(width_) || !std::has_single_bit(start_nbytes_) ||
      !std::has_single_bit(max_direct_nbytes) || max_direct_nbytes < start_nbytes_ ||
      offset_bits > 64 || log2_of(width_) + log2_of(start_nbytes_) + root_rows_ > 63) {
    header.reject("a table cannot have {} rows of {} blocks of {} to {} bytes", root_rows_, width_,
                  start_nbytes_, max_direct_nbytes);
  }
  direct_rows_ = log2_of(max_direct_nbytes) - log2_of(start_nbytes_) + 2;
  offset_nbytes_ = (offset_bits + 7) / 8;
  length_nbytes_ =
      std::min<std::size_t>((log2_of(max_direct_nbytes) + 7) / 8, width_for(max_managed_nbytes));
}

Block FractalHeap::object(const Block& id, std::uint64_t wanted_nbytes) {
  Cursor cursor(id);
  const unsigned first = cursor.u8();
  switch (first >> 4) {
    case 0: return managed_object(cursor);
    case 1: return huge_object(cursor, wanted_nbytes);
    case 2: {  // The ID holds a tiny object itself.
      const unsigned length = id_nbytes_ > 18 ? (first & 15U) << 8 | cursor.u8() : first & 15U;
      return cursor.sub_block(length + 1, kObject);
    }
    default: id.reject("expected a heap ID of kind 0 to 2, found {}", first >> 4);
  }
}

std::vector<std::size_t> FractalHeap::order_of(std::span<const Block> ids) const {
  std::vector<std::uint64_t> offsets;
  for (const Block& id : ids) {
    Cursor cursor(id);
    const bool is_managed = cursor.u8() >> 4 == 0;
    offsets.push_back(is_managed ? cursor.number(offset_nbytes_) : 0);
  }
  std::vector<std::size_t> order(ids.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(offsets[i], i); });
  return order;
}

Block FractalHeap::managed_object(Cursor id) {
  const std::uint64_t offset = id.number(offset_nbytes_);
  if (offset - latest_offset_ >= latest_block_.bytes.size()) {
    const DirectBlock block = find_direct_block(offset);
    latest_block_ = kept_direct_block(block);
    latest_offset_ = block.heap_offset;
  }
  return latest_block_.part(offset - latest_offset_, id.number(length_nbytes_), kObject);
}

ChunkLocation FractalHeap::read_location(Cursor& cursor, bool has_nbytes) const {
  ChunkLocation location{.address = cursor.address()};
  if (has_nbytes || !filters_.empty()) location.nbytes = cursor.length();
  if (!filters_.empty()) location.skipped_filters = cursor.u32();
  return location;
}

void FractalHeap::expect_block_prefix(Cursor& cursor, std::string_view signature,
                                      std::uint64_t offset) const {
  cursor.expect_signature(signature);
  cursor.expect_version(0, 0);
  if (cursor.address() != address_ || cursor.number(offset_nbytes_) != offset) {
    cursor.block().reject("it is not the block at offset {} of the heap at {}", offset, address_);
  }
}

std::uint64_t FractalHeap::entries_nbytes(std::uint64_t count) const {
  const Widths widths = file_.widths();
  const std::uint64_t direct = std::min(count, direct_rows_ * width_);
  return count * widths.address + direct * (filters_.empty() ? 0 : widths.length + 4);
}

Block FractalHeap::read_table(Address address, unsigned rows) const {
  return file_.checksummed_block(
      address,
      5 + file_.widths().address + offset_nbytes_ + entries_nbytes(rows * width_) + kChecksumNbytes,
      "fractal heap indirect block");
}

FractalHeap::DirectBlock FractalHeap::find_direct_block(std::uint64_t heap_offset) const {
  DirectBlock found{root_, 0, start_nbytes_};
  for (unsigned rows = root_rows_; rows > 0;) {
    const Block table = read_table(found.location.address, rows);
    Cursor cursor(table);
    expect_block_prefix(cursor, "FHIB", found.heap_offset);
    const std::uint64_t within = heap_offset - found.heap_offset;
    const auto row = static_cast<unsigned>(std::bit_width(within / (width_ * start_nbytes_)));
    const bool is_direct = row < direct_rows_;
    if (row >= rows || (!is_direct && row <= log2_of(width_))) {
      table.reject("it does not reach heap offset {}", heap_offset);
    }
    found.nbytes = row == 0 ? start_nbytes_ : start_nbytes_ << (row - 1);
    const std::uint64_t row_start = row == 0 ? 0 : width_ * found.nbytes;
    const std::uint64_t column = (within - row_start) / found.nbytes;
    found.heap_offset += row_start + column * found.nbytes;
    cursor.skip(entries_nbytes(row * width_ + column));
    found.location = is_direct ? read_location(cursor, false) : ChunkLocation{cursor.address()};
    rows = is_direct ? 0 : row - log2_of(width_);
  }
  return found;
}

// Look-ups by name jump all over a heap, which may have more bytes than the file's cache of blocks.
Block FractalHeap::kept_direct_block(const DirectBlock& block) const {
  if (block.nbytes < kLeastKeptNbytes) return read_direct_block(block);
  const auto kept = file_.parsed<KeptHeapBlock>(block.location.address, [&] {
    return std::make_shared<KeptHeapBlock>(
        KeptHeapBlock{read_direct_block(block), address_, block.heap_offset});
  });
  const bool is_same = kept->heap == address_ && kept->heap_offset == block.heap_offset &&
                       kept->block.bytes.size() == block.nbytes;
  return is_same ? kept->block : read_direct_block(block);
}

Block FractalHeap::read_direct_block(const DirectBlock& block) const {
  // The checksum stands in the middle of the block, and counts as zero.
  const auto verify = [&](const Block& read) {
    Cursor cursor(read);
    expect_block_prefix(cursor, "FHDB", block.heap_offset);
    if (!blocks_have_checksums_) return;
    std::vector<Byte> covered(read.bytes.begin(), read.bytes.end());
    const std::size_t position = cursor.position();
    const std::uint32_t stored = cursor.u32();
    store(covered.data() + position, std::uint32_t{0});
    verify_checksum(read, covered, stored);
  };
  if (filters_.empty()) {
    return file_.block(block.location.address, block.nbytes, "fractal heap direct block", verify);
  }
  Block decoded = unfiltered(block.location, block.nbytes);
  verify(decoded);
  return decoded;
}

Block FractalHeap::unfiltered(const ChunkLocation& location, std::uint64_t nbytes) const {
  Block block = file_.block(location.address, location.nbytes, "filtered fractal heap block");
  if (nbytes > file_.limits().chunk_nbytes) block.reject("it claims to hold {} bytes", nbytes);
  CodecScratch scratch;
  const Bytes decoded =
      Pipeline(filters_, 0, nbytes).decode(block.bytes, location.skipped_filters, scratch).bytes;
  const auto copy = std::make_shared<Buffer>(nbytes);
  std::ranges::copy(decoded, copy->data());
  block.owner = copy;
  block.bytes = copy->bytes();
  return block;
}

std::size_t FractalHeap::huge_location_nbytes() const {
  const Widths widths = file_.widths();
  return widths.address + widths.length + (filters_.empty() ? 0 : 4 + widths.length);
}

// A huge object lies outside the table. Its ID holds its location if that fits, and otherwise a
// key to look the location up by.
Block FractalHeap::huge_object(Cursor id, std::uint64_t wanted_nbytes) const {
  const auto read_object = [&](Cursor& record) {
    const ChunkLocation location = read_location(record, true);
    if (!filters_.empty()) return unfiltered(location, record.length());
    return file_.block(location.address, std::min(location.nbytes, wanted_nbytes), kObject);
  };
  const std::size_t location_nbytes = huge_location_nbytes();
  if (id_nbytes_ > location_nbytes) return read_object(id);

  const std::uint64_t key = id.number(std::min<std::size_t>(id_nbytes_ - 1, 8));
  std::optional<Block> object;
  BtreeV2(file_, huge_index_,
          filters_.empty() ? BtreeV2::Type::huge_objects : BtreeV2::Type::filtered_huge_objects)
      .search(
          [&](Cursor record) {
            record.skip(location_nbytes);
            return record.length() <=> key;
          },
          [&](Cursor record) { object = read_object(record); });
  if (!object) id.block().reject("the heap at {} has no huge object {}", address_, key);
  return *std::move(object);
}

void FractalHeap::for_each_run(RunVisitor visit) const {
  visit(address_, header_nbytes_);
  WalkBudget budget(file_);
  visit_table({root_, 0, start_nbytes_}, root_rows_, visit, budget);
  if (huge_index_ != kNoAddress) visit_huge_objects(visit);
  if (free_space_ != kNoAddress) FreeSpaceManager(file_, free_space_).for_each_run(visit);
}

void FractalHeap::verify_free_space() const {
  if (free_space_ != kNoAddress) FreeSpaceManager(file_, free_space_).verify_sections_of_heap();
}

// A table of no rows is a direct block.
void FractalHeap::visit_table(const DirectBlock& table, unsigned rows, RunVisitor visit,
                              WalkBudget& budget) const {
  const Address address = table.location.address;
  if (address == kNoAddress) return;
  if (rows == 0) {
    const std::uint64_t nbytes = filters_.empty() ? table.nbytes : table.location.nbytes;
    budget.spend(read_direct_block(table), nbytes);
    return visit(address, nbytes);
  }
  const Block block = read_table(address, rows);
  budget.spend(block);
  Cursor cursor(block);
  expect_block_prefix(cursor, "FHIB", table.heap_offset);
  visit(address, block.bytes.size());
  DirectBlock child = table;
  for (unsigned row = 0; row < rows; ++row) {
    const bool is_direct = row < direct_rows_;
    if (!is_direct && row <= log2_of(width_)) block.reject("row {} cannot hold tables", row);
    child.nbytes = row == 0 ? start_nbytes_ : start_nbytes_ << (row - 1);
    for (std::uint64_t column = 0; column < width_; ++column) {
      child.location = is_direct ? read_location(cursor, false) : ChunkLocation{cursor.address()};
      visit_table(child, is_direct ? 0 : row - log2_of(width_), visit, budget);
      child.heap_offset += child.nbytes;
    }
  }
}

void FractalHeap::visit_huge_objects(RunVisitor visit) const {
  const int type = (id_nbytes_ > huge_location_nbytes() ? 3 : 1) + (filters_.empty() ? 0 : 1);
  BtreeV2 index(file_, huge_index_, static_cast<BtreeV2::Type>(type));
  index.for_each_run(visit);
  index.for_each([&](Cursor record) {
    const ChunkLocation location = read_location(record, true);
    visit(location.address, location.nbytes);
  });
}

}  // namespace slab
