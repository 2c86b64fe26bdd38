#include "format/btree_v2.hpp"

#include "base/search.hpp"
#include "format/checksum.hpp"

namespace slab {
namespace {

constexpr std::size_t kPrefixNbytes = 6;
constexpr std::size_t kMaxDepth = 64;

void expect_prefix(Cursor& cursor, std::string_view signature, BtreeV2::Type type) {
  cursor.expect_signature(signature);
  cursor.expect_version(0, 0);
  if (const int found = cursor.u8(); found != static_cast<int>(type)) {
    cursor.block().reject("expected records of type {}, found {}", static_cast<int>(type), found);
  }
}

}  // namespace

BtreeV2::BtreeV2(const Container& file, Address address, Type type) : file_(file), type_(type) {
  const Widths widths = file.widths();
  header_ = file.checksummed_block(address, 18 + widths.address + widths.length + kChecksumNbytes,
                                   "B-tree header");
  Cursor cursor(header_);
  expect_prefix(cursor, "BTHD", type);
  node_nbytes_ = cursor.u32();
  record_nbytes_ = cursor.u16();
  const std::size_t depth = cursor.u16();
  cursor.skip(2);  // When nodes split and merge.
  root_.address = cursor.address();
  root_.record_count = cursor.u16();
  if (record_nbytes_ == 0 || depth > kMaxDepth) {
    header_.reject("a tree cannot have depth {} and records of {} bytes", depth, record_nbytes_);
  }

  // The widths of the counts in a child pointer follow from how much a node can hold.
  std::uint64_t max_below = 0;
  while (levels_.size() <= depth) {
    const std::size_t total_nbytes = levels_.size() > 1 ? width_for(max_below) : 0;
    const std::size_t pointer = levels_.empty() ? 0 : widths.address + count_nbytes_ + total_nbytes;
    const std::uint64_t overhead = kPrefixNbytes + kChecksumNbytes + pointer;
    if (node_nbytes_ <= overhead) header_.reject("a node cannot fit in {} bytes", node_nbytes_);
    const std::uint64_t max_records = (node_nbytes_ - overhead) / (record_nbytes_ + pointer);
    if (levels_.empty()) count_nbytes_ = width_for(max_records);
    max_below = (max_records + 1) * max_below + max_records;
    levels_.push_back({max_records, pointer});
  }
}

const Block& BtreeV2::node(std::size_t depth, const Child& child) {
  Level& level = levels_[depth];
  if (child.record_count > level.max_records) {
    fail(Cause::corrupt, "B-tree node at address {}: expected at most {} records, found {}",
         child.address, level.max_records, child.record_count);
  }
  const std::uint64_t nbytes = kPrefixNbytes + child.record_count * record_nbytes_ +
                               (child.record_count + 1) * level.pointer_nbytes + kChecksumNbytes;
  if (level.latest.address != child.address || level.latest.bytes.size() != nbytes) {
    Block block = file_.checksummed_block(child.address, nbytes, "B-tree node");
    Cursor cursor(block);
    expect_prefix(cursor, depth == 0 ? "BTLF" : "BTIN", type_);
    level.latest = std::move(block);
  }
  return level.latest;
}

BtreeV2::Child BtreeV2::child_of(std::size_t depth, const Child& parent, std::uint64_t i) {
  Cursor pointer(node(depth, parent), kPrefixNbytes + parent.record_count * record_nbytes_ +
                                          i * levels_[depth].pointer_nbytes);
  const Address address = pointer.address();
  return {address, pointer.number(count_nbytes_)};
}

void BtreeV2::search(std::size_t depth, const Child& child, Compare compare, Visit visit,
                     WalkBudget& budget) {
  const Block& block = node(depth, child);
  budget.spend(block);
  const std::uint64_t count = child.record_count;
  const auto record = [&](std::uint64_t i) {
    return Cursor(block, kPrefixNbytes + i * record_nbytes_);
  };
  const std::size_t first =
      count_leading(count, [&](std::size_t i) { return std::is_lt(compare(record(i))); });
  for (std::uint64_t i = first;; ++i) {
    if (depth > 0) search(depth - 1, child_of(depth, child, i), compare, visit, budget);
    if (i == count || std::is_neq(compare(record(i)))) return;
    visit(record(i));
  }
}

void BtreeV2::search(Compare compare, Visit visit) {
  WalkBudget budget(file_);
  if (root_.address != kNoAddress) search(levels_.size() - 1, root_, compare, visit, budget);
}

void BtreeV2::for_each_run(RunVisitor visit) {
  visit(header_.address, header_.bytes.size());
  WalkBudget budget(file_);
  const auto descend = [&](const auto& self, std::size_t depth, const Child& child) -> void {
    budget.spend(node(depth, child));
    visit(child.address, node_nbytes_);
    for (std::uint64_t i = 0; depth > 0 && i <= child.record_count; ++i) {
      self(self, depth - 1, child_of(depth, child, i));
    }
  };
  if (root_.address != kNoAddress) descend(descend, levels_.size() - 1, root_);
}

void BtreeV2::for_each(Visit visit) {
  search([](const Cursor& /*record*/) { return std::strong_ordering::equal; }, visit);
}

}  // namespace slab
