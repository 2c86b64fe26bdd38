#include "format/btree_v1.hpp"

#include "format/children_ahead.hpp"

namespace slab {
namespace {

// A node starts with its signature, type, level and size, and the addresses of its two siblings.
std::size_t node_header_nbytes(const Container& file) {
  return 8 + 2 * file.widths().address;
}

}  // namespace

BlockRange BtreeV1Node::likely_range(const Container& file, Address address, Type type,
                                     std::size_t key_nbytes) {
  const std::size_t default_capacity = type == Type::group ? 32 : 64;
  const std::size_t entries_nbytes = default_capacity * (key_nbytes + file.widths().address);
  return file.range_up_to(address, node_header_nbytes(file) + entries_nbytes + key_nbytes, kWhat);
}

BtreeV1Node::BtreeV1Node(const Container& file, Address address, Type type, std::size_t key_nbytes,
                         const BtreeV1Node* parent)
    : BtreeV1Node(
          file, file.block(address, likely_range(file, address, type, key_nbytes).nbytes, kWhat),
          type, key_nbytes, parent != nullptr ? std::optional(parent->level_ - 1) : std::nullopt) {}

BtreeV1Node::BtreeV1Node(const Container& file, const Block& start, Type type,
                         std::size_t key_nbytes, std::optional<int> expected_level)
    : first_key_(node_header_nbytes(file)), entry_nbytes_(key_nbytes + file.widths().address) {
  Cursor cursor(start);
  cursor.expect_signature("TREE");
  if (const int found = cursor.u8(); found != static_cast<int>(type)) {
    start.reject("expected a node of type {}, found {}", static_cast<int>(type), found);
  }
  level_ = cursor.u8();
  size_ = cursor.u16();
  if (expected_level && level_ != *expected_level) {
    start.reject("expected level {}, found {}", *expected_level, level_);
  }
  if (size_ == 0 && (expected_level || level_ > 0)) start.reject("it is empty");
  const std::size_t nbytes = key_offset(size_) + key_nbytes;
  block_ = nbytes <= start.bytes.size() ? start.part(0, nbytes, kWhat)
                                        : file.block(start.address, nbytes, kWhat);
}

void for_each_node(const Container& file, Address root, BtreeV1Node::Type type,
                   std::size_t key_nbytes, FunctionRef<void(const BtreeV1Node&)> visit) {
  WalkBudget budget(file);
  const auto descend = [&](const auto& self, Address address, const BtreeV1Node* parent) -> void {
    const BtreeV1Node node(file, address, type, key_nbytes, parent);
    budget.spend(node.block());
    visit(node);
    if (node.is_leaf()) return;
    const auto range_of = [&](std::size_t i) {
      return BtreeV1Node::likely_range(file, node.child(i), type, key_nbytes);
    };
    fetch_children_ahead(file, node.size(), range_of, BtreeV1Node::kWhat, Checksum::none);
    for (std::size_t i = 0; i < node.size(); ++i) self(self, node.child(i), &node);
  };
  descend(descend, root, nullptr);
}

void for_each_leaf(const Container& file, Address root, BtreeV1Node::Type type,
                   std::size_t key_nbytes, FunctionRef<void(const BtreeV1Node&)> visit) {
  for_each_node(file, root, type, key_nbytes, [&](const BtreeV1Node& node) {
    if (node.is_leaf()) visit(node);
  });
}

}  // namespace slab
