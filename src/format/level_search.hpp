// Searches a tree for many keys at once. The keys are sorted, so those that pass through one node
// are neighbours. All wanted nodes of a level are asked for together, so a source with slow
// requests costs a round trip for each level, however many keys there are.
#pragma once

#include <utility>
#include <vector>

#include "base/search.hpp"
#include "format/container.hpp"

namespace slab {

// The positions of some neighbours in a sorted list of keys. There is at least one.
struct KeyRange {
  std::size_t begin;
  std::size_t end;

  // Returns the first key with those after it for which goes_along(position) holds. Those for which
  // it holds must come first.
  template <class GoesAlong>
  [[nodiscard]] KeyRange first_group(const GoesAlong& goes_along) const {
    const std::size_t rest = begin + 1;
    return {begin,
            rest + count_leading(end - rest, [&](std::size_t i) { return goes_along(rest + i); })};
  }
};

// A `Link` holds what a parent knows of a child, besides its place.
template <class Link>
class LevelSearch {
 public:
  // `what` and `checksum` apply to every node. Whenever the search or its visitor fails,
  // `current_key` is the position of a key that met the fault.
  LevelSearch(const Container& file, const char* what, Checksum checksum, std::size_t& current_key)
      : file_(file), what_(what), checksum_(checksum), current_key_(current_key) {}

  void set_current_key(std::size_t position) { current_key_ = position; }

  // Adds a node to the next level.
  void want(BlockRange range, Link link, KeyRange keys) {
    ranges_.push_back(range);
    nodes_.push_back({std::move(link), keys});
  }

  // Calls visit(link, keys, block) for each wanted node, until the visits want no more.
  template <class Visit>
  void run(const Visit& visit) {
    while (!nodes_.empty()) {
      const std::vector<BlockRange> ranges = std::exchange(ranges_, {});
      const std::vector<Node> nodes = std::exchange(nodes_, {});
      set_current_key(nodes[0].keys.begin);
      file_.for_each_block(ranges, what_, checksum_, [&](std::size_t i, FunctionRef<Block()> get) {
        set_current_key(nodes[i].keys.begin);
        visit(nodes[i].link, nodes[i].keys, get());
      });
    }
  }

 private:
  struct Node {
    Link link;
    KeyRange keys;
  };

  const Container& file_;
  const char* what_;
  Checksum checksum_;
  std::size_t& current_key_;
  std::vector<BlockRange> ranges_;
  std::vector<Node> nodes_;
};

}  // namespace slab
