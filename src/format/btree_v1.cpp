#include "format/btree_v1.hpp"

namespace slab {

BtreeV1Node::BtreeV1Node(const Container& file, Address address, Type type, std::size_t key_nbytes,
                         const BtreeV1Node* parent)
    : first_key_(8 + 2 * file.widths().address), entry_nbytes_(key_nbytes + file.widths().address) {
  constexpr const char* kWhat = "B-tree node";
  const std::size_t default_capacity = type == Type::group ? 32 : 64;
  const Block start = file.block_up_to(address, key_offset(default_capacity) + key_nbytes, kWhat);
  Cursor cursor(start);
  cursor.expect_signature("TREE");
  if (const int found = cursor.u8(); found != static_cast<int>(type)) {
    start.reject("expected a node of type {}, found {}", static_cast<int>(type), found);
  }
  level_ = cursor.u8();
  size_ = cursor.u16();
  if (parent != nullptr && level_ != parent->level_ - 1) {
    start.reject("expected level {}, found {}", parent->level_ - 1, level_);
  }
  if (size_ == 0 && (parent != nullptr || level_ > 0)) start.reject("it is empty");
  const std::size_t nbytes = key_offset(size_) + key_nbytes;
  block_ = nbytes <= start.bytes.size() ? start.part(0, nbytes, kWhat)
                                        : file.block(address, nbytes, kWhat);
}

void for_each_node(const Container& file, Address root, BtreeV1Node::Type type,
                   std::size_t key_nbytes, FunctionRef<void(const BtreeV1Node&)> visit) {
  WalkBudget budget(file);
  const auto descend = [&](const auto& self, Address address, const BtreeV1Node* parent) -> void {
    const BtreeV1Node node(file, address, type, key_nbytes, parent);
    budget.spend(node.block());
    visit(node);
    if (node.is_leaf()) return;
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
