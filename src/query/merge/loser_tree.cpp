#include "query/merge/loser_tree.hpp"

namespace slab {

LoserTree::LoserTree(std::vector<Cursor> cursors, bool is_ordered_by_rank)
    : cursors_(std::move(cursors)),
      is_ordered_by_rank_(is_ordered_by_rank),
      nodes_(cursors_.size()) {
  nodes_[0] = play(1);
}

inline LoserTree::Entry LoserTree::entry_of(std::size_t input) const {
  const Cursor& cursor = cursors_[input];
  if (cursor.block == nullptr) return {~std::uint64_t{0}, cursors_.size() + input};
  return {cursor.block->ranks(0)[cursor.next.row], input};
}

inline bool LoserTree::beats(const Entry& a, const Entry& b) const {
  if (!is_ordered_by_rank_ && a.rank == b.rank && std::max(a.input, b.input) < cursors_.size()) {
    const Cursor& first = cursors_[a.input];
    const Cursor& second = cursors_[b.input];
    const auto order = first.block->compare(first.next.row, *second.block, second.next.row);
    if (order != 0) return order < 0;
  }
  __extension__ using Both = unsigned __int128;  // This takes one comparison, and no branch.
  return (Both{a.rank} << 64 | a.input) < (Both{b.rank} << 64 | b.input);
}

// Returns the winner below the node.
LoserTree::Entry LoserTree::play(std::size_t node) {
  if (node >= nodes_.size()) return entry_of(node - nodes_.size());
  const Entry left = play(2 * node);
  const Entry right = play(2 * node + 1);
  const bool left_wins = beats(left, right);
  nodes_[node] = left_wins ? right : left;
  return left_wins ? left : right;
}

// `input` must be that of the last winner. No processor can predict these matches, so the entries
// change places by masks.
inline void LoserTree::replay(std::size_t input) {
  Entry winner = entry_of(input);
  for (std::size_t node = (nodes_.size() + input) / 2; node > 0; node /= 2) {
    const Entry rival = nodes_[node];
    const std::uint64_t swaps = -std::uint64_t{beats(rival, winner)};
    const Entry change{(rival.rank ^ winner.rank) & swaps, (rival.input ^ winner.input) & swaps};
    nodes_[node] = {rival.rank ^ change.rank, rival.input ^ change.input};
    winner = {winner.rank ^ change.rank, winner.input ^ change.input};
  }
  nodes_[0] = winner;
}

std::size_t LoserTree::take_rows(std::span<RowAddress> out) {
  for (std::size_t count = 0; count < out.size();) {
    const std::size_t input = nodes_[0].input;
    Cursor& cursor = cursors_[input];
    out[count++] = cursor.next;
    if (++cursor.next.row == cursor.block->count()) return count;
    replay(input);
  }
  return out.size();
}

std::optional<std::size_t> LoserTree::input_needing_block() const {
  const std::size_t input = nodes_[0].input;
  const bool is_used_up =
      input < cursors_.size() && cursors_[input].next.row == cursors_[input].block->count();
  return is_used_up ? std::optional(input) : std::nullopt;
}

void LoserTree::supply(const Cursor& cursor) {
  cursors_[nodes_[0].input] = cursor;
  replay(nodes_[0].input);
}

}  // namespace slab
