// Format specification III.A.1, "Version 1 B-trees".
//
// Version 1 B-trees index the links of old-style groups and the chunks of most real
// datasets. A node alternates keys and children: key 0, child 0, key 1, ..., key n.
#pragma once

#include <optional>

#include "format/container.hpp"

namespace slab {

class BtreeV1Node {
 public:
  enum class Type : std::uint8_t { group, chunks };

  static constexpr const char* kWhat = "B-tree node";

  BtreeV1Node() = default;

  // Reads a node. `parent` is null for the root. Levels must go down by one, which rules out
  // cycles.
  BtreeV1Node(const Container& file, Address address, Type type, std::size_t key_nbytes,
              const BtreeV1Node* parent);

  // Does the same for a node whose likely_range() has been read into `start`.
  BtreeV1Node(const Container& file, const Block& start, Type type, std::size_t key_nbytes,
              std::optional<int> expected_level);

  // Returns the bytes that hold the node, unless the file has larger nodes than is the default.
  static BlockRange likely_range(const Container& file, Address address, Type type,
                                 std::size_t key_nbytes);

  [[nodiscard]] const Block& block() const { return block_; }
  [[nodiscard]] int level() const { return level_; }
  [[nodiscard]] bool is_leaf() const { return level_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Returns what the node occupies in a file whose nodes have room for 2 * `k` children.
  [[nodiscard]] std::uint64_t allocated_nbytes(std::size_t k) const {
    return key_offset(2 * k + 1) - block_.widths.address;
  }

  // `i` goes up to size() for keys, and stays below it for children.
  [[nodiscard]] const Byte* key(std::size_t i) const { return block_.bytes.data() + key_offset(i); }
  [[nodiscard]] std::size_t key_offset(std::size_t i) const {
    return first_key_ + i * entry_nbytes_;
  }
  [[nodiscard]] Address child(std::size_t i) const {
    return Cursor(block_, key_offset(i + 1) - block_.widths.address).address();
  }

 private:
  Block block_;
  int level_ = 0;
  std::size_t size_ = 0;
  std::size_t first_key_ = 0;
  std::size_t entry_nbytes_ = 0;
};

// Visits every node before its children, from left to right.
void for_each_node(const Container& file, Address root, BtreeV1Node::Type type,
                   std::size_t key_nbytes, FunctionRef<void(const BtreeV1Node&)> visit);

// Does the same, but visits only the leaves.
void for_each_leaf(const Container& file, Address root, BtreeV1Node::Type type,
                   std::size_t key_nbytes, FunctionRef<void(const BtreeV1Node&)> visit);

}  // namespace slab
