#include "format/btree_v2.hpp"

#include "base/search.hpp"
#include "format/checksum.hpp"
#include "format/children_ahead.hpp"
#include "format/level_search.hpp"

namespace slab {
namespace {

constexpr std::size_t kPrefixNbytes = 6;
constexpr std::size_t kMaxDepth = 64;
constexpr const char* kBtreeV2Node = "B-tree node";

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
  cursor.skip(2);  // These say when nodes split and merge.
  root_.address = cursor.address();
  root_.record_count = cursor.u16();
  size_ = cursor.length();
  root_.depth = depth;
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

BlockRange BtreeV2::range_of(const Child& child) const {
  const Level& level = levels_[child.depth];
  if (child.record_count > level.max_records) {
    fail(Cause::corrupt, "B-tree node at address {}: expected at most {} records, found {}",
         child.address, level.max_records, child.record_count);
  }
  return {child.address, kPrefixNbytes + child.record_count * record_nbytes_ +
                             (child.record_count + 1) * level.pointer_nbytes + kChecksumNbytes};
}

void BtreeV2::check_prefix(const Block& block, const Child& child) const {
  Cursor cursor(block);
  expect_prefix(cursor, child.depth == 0 ? "BTLF" : "BTIN", type_);
}

std::uint64_t BtreeV2::size() const {
  if (size_ < root_.record_count || size_ > file_.end() / record_nbytes_) {
    header_.reject("it cannot have {} records, with {} in its root", size_, root_.record_count);
  }
  return size_;
}

const Block& BtreeV2::node(const Child& child) {
  const BlockRange range = range_of(child);
  Block& latest = levels_[child.depth].latest;
  if (latest.address != range.address || latest.bytes.size() != range.nbytes) {
    Block block = file_.checksummed_block(range.address, range.nbytes, kBtreeV2Node);
    check_prefix(block, child);
    latest = std::move(block);
  }
  return latest;
}

Cursor BtreeV2::record_at(const Block& block, std::uint64_t i) const {
  return Cursor(block, kPrefixNbytes + i * record_nbytes_);
}

BtreeV2::Child BtreeV2::child_of(const Block& block, const Child& parent, std::uint64_t i) const {
  Cursor pointer = record_at(block, parent.record_count);  // The pointers follow the records.
  pointer.skip(i * levels_[parent.depth].pointer_nbytes);
  const Address address = pointer.address();
  return {address, pointer.number(count_nbytes_), parent.depth - 1};
}

void BtreeV2::search(const Child& child, Compare compare, Visit visit, WalkBudget& budget) {
  const Block& block = node(child);
  budget.spend(block);
  const std::uint64_t count = child.record_count;
  const std::size_t first =
      count_leading(count, [&](std::size_t i) { return std::is_lt(compare(record_at(block, i))); });
  if (child.depth > 0 && file_.source().profile().is_remote()) {
    const std::size_t last = count_leading(
        count, [&](std::size_t i) { return std::is_lteq(compare(record_at(block, i))); });
    fetch_children_ahead(
        file_, std::max(first, last) + 1 - first,
        [&](std::size_t i) { return range_of(child_of(block, child, first + i)); }, kBtreeV2Node,
        Checksum::trailing);
  }
  for (std::uint64_t i = first;; ++i) {
    if (child.depth > 0) search(child_of(block, child, i), compare, visit, budget);
    if (i == count || std::is_neq(compare(record_at(block, i)))) return;
    visit(record_at(block, i));
  }
}

void BtreeV2::search(Compare compare, Visit visit) {
  WalkBudget budget(file_);
  if (root_.address != kNoAddress) search(root_, compare, visit, budget);
}

void BtreeV2::search_many(std::size_t count, CompareWithKey compare, VisitMatch visit,
                          std::size_t& current_key) {
  if (root_.address == kNoAddress || count == 0) return;
  LevelSearch<Child> levels(file_, kBtreeV2Node, Checksum::trailing, current_key);
  levels.set_current_key(0);
  levels.want(range_of(root_), root_, {0, count});
  levels.run([&](const Child& child, KeyRange keys, const Block& block) {
    check_prefix(block, child);
    while (keys.begin < keys.end) {
      levels.set_current_key(keys.begin);
      const std::size_t at = count_leading(child.record_count, [&](std::size_t i) {
        return std::is_lt(compare(record_at(block, i), keys.begin));
      });
      const auto order_of = [&](std::size_t key) {
        return at < child.record_count ? compare(record_at(block, at), key)
                                       : std::strong_ordering::greater;
      };
      if (std::is_eq(order_of(keys.begin))) {
        visit(record_at(block, at), keys.begin++);
      } else if (child.depth == 0) {
        ++keys.begin;
      } else {
        const KeyRange group =
            keys.first_group([&](std::size_t key) { return std::is_gt(order_of(key)); });
        const Child below = child_of(block, child, at);
        levels.want(range_of(below), below, group);
        keys.begin = group.end;
      }
    }
  });
}

void BtreeV2::for_each_run(RunVisitor visit) {
  visit(header_.address, header_.bytes.size());
  WalkBudget budget(file_);
  const auto descend = [&](const auto& self, const Child& child) -> void {
    const Block& block = node(child);
    budget.spend(block);
    visit(child.address, node_nbytes_);
    for (std::uint64_t i = 0; child.depth > 0 && i <= child.record_count; ++i) {
      self(self, child_of(block, child, i));
    }
  };
  if (root_.address != kNoAddress) descend(descend, root_);
}

void BtreeV2::for_each(Visit visit) {
  search([](const Cursor& /*record*/) { return std::strong_ordering::equal; }, visit);
}

}  // namespace slab
