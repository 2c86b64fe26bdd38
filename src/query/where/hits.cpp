#include "query/where/hits.hpp"

#include <algorithm>

namespace slab {

Hits put_in_order(std::vector<PartialHits> finds, std::span<const Projection> picks) {
  struct Sequence {
    Index first_index;
    PartialHits* owner;
    Interval hits;
  };
  Hits all;
  std::vector<Sequence> sequences;
  for (PartialHits& each : finds) {
    const std::vector<Index>& starts = each.sequence_starts;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const Index end = i + 1 < starts.size() ? starts[i + 1] : std::ssize(each.indices);
      sequences.push_back({each.indices[starts[i]], &each, {starts[i], end}});
    }
    all.count += std::ssize(each.indices);
  }
  std::ranges::sort(sequences, {}, &Sequence::first_index);

  all.indices.reset(all.count * sizeof(Index));
  for (const Projection& pick : picks) {
    all.picked.emplace_back(all.count * pick.memory_type->size);
  }
  std::vector<Index> left(finds.size());
  for (std::size_t i = 0; i < finds.size(); ++i) left[i] = std::ssize(finds[i].indices);
  for (Index done = 0; const Sequence& sequence : sequences) {
    const auto copy = [&](const void* from, Buffer& to, Index size) {
      std::memcpy(to.data() + done * size,
                  static_cast<const Byte*>(from) + sequence.hits.begin * size,
                  sequence.hits.size() * size);
    };
    copy(sequence.owner->indices.data(), all.indices, sizeof(Index));
    for (std::size_t i = 0; i < picks.size(); ++i) {
      copy(sequence.owner->picked[i].data(), all.picked[i], picks[i].memory_type->size);
    }
    done += sequence.hits.size();
    Index& own_left = left[sequence.owner - finds.data()];
    own_left -= sequence.hits.size();
    if (own_left == 0) *sequence.owner = {};
  }
  return all;
}

}  // namespace slab
