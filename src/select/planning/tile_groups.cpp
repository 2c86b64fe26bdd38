// Where there are few tiles, one counting sort takes each element straight to its place. Otherwise
// a radix sort orders the tiles' numbers a digit at a time. Both share out the list and not the
// tiles, so the threads have equal work however the elements cluster.

#include "select/planning/tile_groups.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "base/pages.hpp"
#include "select/planning/counting_sort.hpp"

namespace slab {
namespace {

// A thread's share of one pass must take longer than waking the thread.
constexpr Index kLeastElementsPerThread = 1 << 15;

// The tallies of several threads stay a small fraction of the pairs.
constexpr Index kElementsPerTally = 8;

// A radix sort does up to this many times the work of one counting sort.
constexpr int kCostOfDigits = 2;

constexpr Index kLeastElementsForDigits = 128;

// A pass writes to one cache line for each value of its digit, and these should stay in the cache.
constexpr int kMostDigitBits = 11;

int bits_for(Index greatest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greatest)));
}

auto reader_of(const Index* offsets) {
  return [offsets](Index i) { return offsets[i]; };
}

// Threads that fault on the same huge page would each clear one. So each maps its own share first.
void map_pairs(OffsetPair* pairs, Interval places) {
  with_pages_present(
      {reinterpret_cast<Byte*>(pairs + places.begin), places.size() * sizeof(OffsetPair)});
}

using PairSide = Index OffsetPair::*;

// Copies the numbers on one side of the pairs to the other, in the order of these of their bits.
void sort_across(OffsetPair* pairs, PairSide from, PairSide to, int shift, int bits,
                 const Portions& portions) {
  const Index mask = (Index{1} << bits) - 1;
  Tallies tallies(portions.count, mask + 1);
  portions.for_each([=, &tallies](Index portion, Interval places) {
    Index* const counts = tallies.start_counting(portion);
    for (Index i = places.begin; i < places.end; ++i) ++counts[(pairs[i].*from >> shift) & mask];
  });
  tallies.assign_places();
  portions.for_each([=, &tallies](Index portion, Interval places) {
    Index* const next = tallies.of(portion);
    for (Index i = places.begin; i < places.end; ++i) {
      const Index number = pairs[i].*from;
      pairs[next[(number >> shift) & mask]++].*to = number;
    }
  });
}

}  // namespace

// During a sort the pairs serve as its records, so that it needs no memory of its own. This says
// where each holds its element's tile, and its place in the list.
struct TileGroups::Records {
  [[nodiscard]] Index tile(Index i) const { return pairs[i].*tile_side >> tile_shift; }
  [[nodiscard]] Index place(Index i) const { return pairs[i].*place_side & place_mask; }

  const OffsetPair* pairs;
  PairSide tile_side;
  int tile_shift;
  PairSide place_side;
  Index place_mask;
};

TileGroups::TileGroups(std::span<const Index> offsets, Coordinates shape,
                       std::span<const GridAxis> axes, int threads)
    : locator_(shape, axes),
      pair_memory_(offsets.size() * sizeof(OffsetPair)),
      pairs_(reinterpret_cast<OffsetPair*>(pair_memory_.data())) {
  const Index size = std::ssize(offsets);
  const Index tiles = locator_.tile_count();
  const Portions portions{
      size, threads_for(offsets.size_bytes(), size / kLeastElementsPerThread, threads)};
  const auto with_tallies =
      static_cast<int>(std::clamp<Index>(size / kElementsPerTally / tiles, 1, portions.count));
  if (tiles / 2 <= size && with_tallies * kCostOfDigits > portions.count) {
    group_by_counting(offsets.data(), {size, with_tallies});
  } else if (size >= kLeastElementsForDigits && bits_for(tiles - 1) + bits_for(size - 1) < 64) {
    group_sorted(sort_by_digits(offsets.data(), portions), offsets.data(), portions);
  } else {
    group_sorted(sort_by_comparing(offsets), offsets.data(), portions);
  }
}

void TileGroups::allocate_groups(Index count, Index list_size) {
  group_count_ = count;
  groups_ = reinterpret_cast<Group*>(group_memory_.reset((count + 1) * sizeof(Group)).data());
  groups_[count] = {locator_.tile_count(), list_size};
}

// Locates each element twice, which is cheaper than faulting in memory to remember the answer.
void TileGroups::group_by_counting(const Index* offsets, const Portions& portions) {
  const Index tiles = locator_.tile_count();
  Tallies tallies(portions.count, tiles);
  portions.for_each([&](Index portion, Interval places) {
    map_pairs(pairs_, places);
    Index* const counts = tallies.start_counting(portion);
    locator_.for_each_tile(places, reader_of(offsets), [=](Index, Index tile) { ++counts[tile]; });
  });
  allocate_groups(tallies.assign_places(), portions.list_size);
  const Index* const begins = tallies.of(0);
  for (Index tile = 0, group = 0; group < group_count_; ++tile) {
    groups_[group] = {tile, begins[tile]};
    if (tile + 1 == tiles || begins[tile + 1] > begins[tile]) ++group;
  }
  portions.for_each([&](Index portion, Interval places) {
    locator_.for_each_position(
        places, reader_of(offsets),
        [pairs = pairs_, next = tallies.of(portion)](Index i, Index tile, Index chunk_offset) {
          pairs[next[tile]++] = {chunk_offset, i};
        });
  });
}

// A record is one number, with the tile above the place. Each pass moves it to the other side.
TileGroups::Records TileGroups::sort_by_digits(const Index* offsets, const Portions& portions) {
  const int place_bits = bits_for(portions.list_size - 1);
  std::atomic<Index> varying_bits = 0;
  std::atomic<bool> is_sorted = true;
  portions.for_each([&](Index /*portion*/, Interval places) {
    map_pairs(pairs_, places);
    Index previous = 0;
    const Index before = std::max<Index>(places.begin - 1, 0);
    locator_.for_each_tile({before, before + 1}, reader_of(offsets),
                           [&](Index, Index tile) { previous = tile; });
    Index changes = 0;
    Index steps = 0;  // It turns negative if any step does.
    locator_.for_each_tile(places, reader_of(offsets), [&](Index i, Index tile) {
      pairs_[i].chunk = tile << place_bits | i;
      changes |= tile ^ previous;
      steps |= tile - std::exchange(previous, tile);
    });
    varying_bits |= changes;
    if (steps < 0) is_sorted = false;
  });

  PairSide full = &OffsetPair::chunk;
  PairSide spare = &OffsetPair::memory;
  const int end = is_sorted ? 0 : bits_for(varying_bits);
  const int most_bits = std::min(kMostDigitBits, bits_for(portions.list_size) - 1);
  for (int bit = std::countr_zero(static_cast<std::uint64_t>(varying_bits)); bit < end;) {
    const int bits = ceil_div(end - bit, ceil_div(end - bit, most_bits));
    sort_across(pairs_, full, spare, place_bits + bit, bits, portions);
    std::swap(full, spare);
    bit += bits;
  }
  return {pairs_, full, place_bits, full, (Index{1} << place_bits) - 1};
}

TileGroups::Records TileGroups::sort_by_comparing(std::span<const Index> offsets) {
  locator_.for_each_tile({0, std::ssize(offsets)}, reader_of(offsets.data()),
                         [&](Index i, Index tile) { pairs_[i] = {tile, i}; });
  std::sort(pairs_, pairs_ + offsets.size(), [](const OffsetPair& a, const OffsetPair& b) {
    return std::tie(a.chunk, a.memory) < std::tie(b.chunk, b.memory);
  });
  return {pairs_, &OffsetPair::chunk, 0, &OffsetPair::memory, kMaxElements};
}

void TileGroups::group_sorted(const Records& records, const Index* offsets,
                              const Portions& portions) {
  struct Start {
    Index tile_before;
    Index group;
  };
  FixedVector<Start, kMaxThreads> starts(portions.count, {});
  portions.for_each([&](Index portion, Interval places) {
    const Index tile_before = places.begin > 0 ? records.tile(places.begin - 1) : -1;
    Index count = 0;
    for (Index i = places.begin, previous = tile_before; i < places.end; ++i) {
      count += std::exchange(previous, records.tile(i)) != records.tile(i) ? 1 : 0;
    }
    starts[portion] = {tile_before, count};
  });
  Index group_count = 0;
  for (Start& start : starts) group_count += std::exchange(start.group, group_count);
  allocate_groups(group_count, portions.list_size);

  portions.for_each([&](Index portion, Interval places) {
    Index previous = starts[portion].tile_before;
    Group* next = groups_ + starts[portion].group;
    locator_.for_each_position(
        places, [=](Index i) { return offsets[records.place(i)]; },
        [&, records](Index i, Index tile, Index chunk_offset) {
          if (std::exchange(previous, tile) != tile) *next++ = {tile, i};
          pairs_[i] = {chunk_offset, records.place(i)};
        });
  });
}

}  // namespace slab
