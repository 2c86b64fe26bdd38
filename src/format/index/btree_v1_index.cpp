// Format specification III.A.1, "Version 1 B-trees".
//
// In a tree of chunks, a key holds a chunk's stored size, its filter mask, and the
// coordinates of its first element plus a zero, each in 8 bytes whatever the file's widths. The key
// to the left of a child is at most its least chunk.

#include <array>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/search.hpp"
#include "format/btree_v1.hpp"
#include "format/index/chunk_index.hpp"
#include "format/level_search.hpp"

namespace slab {
namespace {

class BtreeV1Index final : public ChunkIndex {
 public:
  BtreeV1Index(const Container& file, const DatasetHeader& dataset)
      : file_(file), chunk_shape_(dataset.chunk_shape), key_nbytes_(16 + 8 * chunk_shape_.size()) {
    BtreeV1Node root = read_node(dataset.layout.address, nullptr);
    path_.resize(root.level() + 1);
    path_.back() = std::move(root);
  }

  ChunkLocation find(Coordinates chunk) override {
    const BtreeV1Node& leaf = path_[0];
    if (next_ < leaf.size() && std::is_eq(compare(leaf.key(next_), chunk))) return take(next_);

    for (std::size_t level = path_.size() - 1;; --level) {
      const BtreeV1Node& node = path_[level];
      const std::size_t after = count_keys_up_to(node, chunk);
      if (after == 0) return {};
      if (level == 0) {
        return std::is_eq(compare(node.key(after - 1), chunk)) ? take(after - 1) : ChunkLocation{};
      }
      const Address child = node.child(after - 1);
      if (path_[level - 1].size() == 0 || path_[level - 1].block().address != child) {
        path_[level - 1] = read_node(child, &node);
      }
    }
  }

  void find_many(std::span<ChunkLookup> lookups, std::size_t& current) override {
    sort_by_chunk(lookups);
    Search search(file_, BtreeV1Node::kWhat, Checksum::none, current);
    const auto pass_through = [&](const BtreeV1Node& node, KeyRange keys) {
      node.is_leaf() ? find_in_leaf(node, lookups, keys, search)
                     : want_children(node, lookups, keys, search);
    };
    pass_through(path_.back(), {0, lookups.size()});
    search.run([&](int level, KeyRange keys, const Block& start) {
      const BtreeV1Node node(file_, start, BtreeV1Node::Type::chunks, key_nbytes_, level);
      check_keys_once(node);
      pass_through(node, keys);
    });
  }

  void for_each(ChunkVisitor visit) override {
    Shape chunk(chunk_shape_.size(), 0);
    for_each_leaf(file_, path_.back().block().address, BtreeV1Node::Type::chunks, key_nbytes_,
                  [&](const BtreeV1Node& leaf) {
                    check_keys(leaf);
                    for (std::size_t i = 0; i < leaf.size(); ++i) {
                      for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
                        chunk[axis] =
                            static_cast<Index>(coordinate(leaf.key(i), axis) / chunk_shape_[axis]);
                      }
                      visit(chunk, location_at(leaf, i));
                    }
                  });
  }

  void for_each_run(const NodeSizes& sizes, RunVisitor visit) override {
    for_each_node(file_, path_.back().block().address, BtreeV1Node::Type::chunks, key_nbytes_,
                  [&](const BtreeV1Node& node) {
                    check_keys(node);
                    check_unused_parts(node);
                    visit(node.block().address, node.allocated_nbytes(sizes.chunks));
                  });
  }

 private:
  using Search = LevelSearch<int>;  // A parent knows the level of its child.

  static std::uint64_t coordinate(const Byte* key, std::size_t axis) {
    return load<std::uint64_t>(key + 8 + 8 * axis);
  }

  [[nodiscard]] std::strong_ordering compare(const Byte* key, Coordinates chunk) const {
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      const auto wanted = static_cast<std::uint64_t>(chunk[axis] * chunk_shape_[axis]);
      if (coordinate(key, axis) != wanted) return coordinate(key, axis) <=> wanted;
    }
    return std::strong_ordering::equal;
  }

  [[nodiscard]] std::size_t count_keys_up_to(const BtreeV1Node& node, Coordinates chunk) const {
    return count_leading(node.size(),
                         [&](std::size_t i) { return std::is_lteq(compare(node.key(i), chunk)); });
  }

  void want_children(const BtreeV1Node& node, std::span<const ChunkLookup> lookups, KeyRange keys,
                     Search& search) const {
    while (keys.begin < keys.end) {
      search.set_current_key(keys.begin);
      const std::size_t after = count_keys_up_to(node, lookups[keys.begin].chunk);
      const KeyRange group = keys.first_group([&](std::size_t i) {
        return after == node.size() || std::is_gt(compare(node.key(after), lookups[i].chunk));
      });
      if (after > 0) {
        search.want(BtreeV1Node::likely_range(file_, node.child(after - 1),
                                              BtreeV1Node::Type::chunks, key_nbytes_),
                    node.level() - 1, group);
      }
      keys.begin = group.end;
    }
  }

  void find_in_leaf(const BtreeV1Node& leaf, std::span<ChunkLookup> lookups, KeyRange keys,
                    Search& search) const {
    std::size_t after = 0;
    for (std::size_t i = keys.begin; i < keys.end; ++i) {
      const Coordinates chunk = lookups[i].chunk;
      if (after < leaf.size() && std::is_eq(compare(leaf.key(after), chunk))) {
        ++after;
      } else {
        after = count_keys_up_to(leaf, chunk);
        if (after == 0 || std::is_neq(compare(leaf.key(after - 1), chunk))) continue;
      }
      search.set_current_key(i);
      lookups[i].location = location_at(leaf, after - 1);
    }
  }

  static ChunkLocation location_at(const BtreeV1Node& leaf, std::size_t i) {
    const Address address = leaf.child(i);
    if (address == kNoAddress) leaf.block().reject("entry {} has no address", i);
    return {address, load<std::uint32_t>(leaf.key(i)), load<std::uint32_t>(leaf.key(i) + 4)};
  }

  ChunkLocation take(std::size_t i) {
    next_ = i + 1;
    return location_at(path_[0], i);
  }

  BtreeV1Node read_node(Address address, const BtreeV1Node* parent) {
    BtreeV1Node node(file_, address, BtreeV1Node::Type::chunks, key_nbytes_, parent);
    check_keys_once(node);
    return node;
  }

  // Scattered reads keep coming back to a node, and checking it takes longer than searching it.
  void check_keys_once(const BtreeV1Node& node) {
    const Address address = node.block().address;
    std::optional<Address>& checked = checked_[address % checked_.size()];
    if (checked != address) check_keys(node);
    checked = address;
  }

  // These nodes have no checksum, and a damaged key would hide a chunk behind the fill value. So
  // keys must lie on the grid, and ascend.
  void check_keys(const BtreeV1Node& node) const {
    for (std::size_t i = 0; i < node.size(); ++i) {
      auto order = i == 0 ? std::strong_ordering::less : std::strong_ordering::equal;
      for (std::size_t axis = 0; axis < chunk_shape_.size(); ++axis) {
        const std::uint64_t value = coordinate(node.key(i), axis);
        if (quotient(value, chunk_shape_[axis]) * chunk_shape_[axis] != value) {
          node.block().reject("key {} has {} on axis {}, not a multiple of the chunk's extent {}",
                              i, value, axis, chunk_shape_[axis]);
        }
        if (std::is_eq(order)) order = coordinate(node.key(i - 1), axis) <=> value;
      }
      if (!std::is_lt(order)) node.block().reject("key {} is out of order", i);
    }
  }

  // No search of ours looks at these, but libhdf5 refuses the node.
  void check_unused_parts(const BtreeV1Node& node) const {
    for (std::size_t i = 0; i < node.size(); ++i) {
      if (coordinate(node.key(i), chunk_shape_.size()) != 0) {
        node.block().reject("key {} does not end in a zero", i);
      }
    }
    for (std::size_t axis = 0; axis < chunk_shape_.size() && node.size() > 0; ++axis) {
      if (coordinate(node.key(node.size()), axis) % chunk_shape_[axis] != 0) {
        node.block().reject("its last key is off the grid of chunks on axis {}", axis);
      }
    }
  }

  const Container& file_;
  const Shape& chunk_shape_;
  std::size_t key_nbytes_;
  std::vector<BtreeV1Node> path_;  // It holds the latest node of each level, from the leaf up.
  std::size_t next_ = 0;           // This entry of the leaf follows the latest one found.

  // The size is a prime, since nodes lie evenly apart.
  std::array<std::optional<Address>, 127> checked_{};
};

}  // namespace

std::unique_ptr<ChunkIndex> open_btree_v1_index(const Container& file,
                                                const DatasetHeader& dataset) {
  return std::make_unique<BtreeV1Index>(file, dataset);
}

}  // namespace slab
