#include "query/where/tile_store.hpp"

#include <algorithm>

#include "base/search.hpp"
#include "read/host_read.hpp"

namespace slab {

TileStore::TileStore(const DatasetPlan& plan, const Tiling& tiling) : plan_(plan), tiling_(tiling) {
  reader_.begin(plan, /*is_plain_copy=*/true);
  if (!plan.dataset().header().is_virtual()) return;
  needed_.emplace(plan.space().shape(), ExcerptBuilder::Limits(),
                  [this](const Excerpt& needed) { load_from_sources(needed); });
}

void TileStore::clear() {
  pieces_.clear();
  wanted_.clear();
  stretches_.clear();
  used_buffers_ = 0;
}

Index TileStore::want(Index number) {
  if (!wanted_.empty() && wanted_.back().number == number) return wanted_.back().place;
  const Tiling::Tile tile = tiling_.tile(number);
  const Index place = pieces_.element_count();
  PatternBuilder whole(tile.stretch.begin, place);
  whole.add({tile.stretch.size(), 1, 1, nullptr});
  pieces_.add_pattern(whole.pattern());
  pieces_.end_piece(tile.chunk);
  wanted_.push_back({number, place});
  return place;
}

// A virtual dataset counts as one chunk, so a tile's offsets are those in the whole.
void TileStore::need(const Piece& piece, Index first_offset, Index first_place) {
  if (!needed_) return;
  ExcerptBuilder& needed = *needed_;
  piece.for_each_pattern([&](const Pattern& pattern) {
    if (std::ranges::any_of(pattern.loops,
                            [](const Loop& loop) { return loop.pairs != nullptr; })) {
      return for_each_chunk_run(pattern, [&](Interval run) {
        needed.add_stretch({first_offset + run.begin, first_offset + run.end},
                           first_place + run.begin);
      });
    }
    PatternBuilder same(first_place + pattern.chunk_offset, first_offset + pattern.chunk_offset);
    for (const Loop& loop : pattern.loops) {
      same.add({loop.count, loop.chunk_step, loop.chunk_step, nullptr});
    }
    needed.add(same.pattern());
  });
}

void TileStore::load() {
  if (wanted_.empty()) return;
  if (needed_) return needed_->finish();
  reader_.read(pieces_);
  // They come in the file's order; and from a live file perhaps twice, which does no harm.
  std::ranges::sort(stretches_, {}, [](const Stretch& each) { return each.places.begin; });
}

void TileStore::load_from_sources(const Excerpt& needed) {
  const Datatype& type = *plan_.dataset().header().type;
  const MutableBytes elements = staging(pieces_.element_count() * type.size);
  if (needed.size() < pieces_.element_count()) std::ranges::fill(elements, 0);
  const Transfer transfer(
      {plan_.dataset(), type, nullptr, plan_.space(), elements.data(), elements.size()}, needed);
  const Transfer* const only = &transfer;
  read_to_host({&only, 1}, {.threads = 1, .progress = {}});
  stretches_.push_back({{0, pieces_.element_count()}, {elements.data(), type.size}});
}

MutableBytes TileStore::staging(std::size_t nbytes) {
  if (used_buffers_ == buffers_.size()) buffers_.emplace_back();
  return buffers_[used_buffers_++].reset(nbytes);
}

const Byte* TileStore::hold(Bytes data) {
  if (used_buffers_ > 0 && data.data() == buffers_[used_buffers_ - 1].data()) return data.data();
  const MutableBytes copy = staging(data.size());
  std::ranges::copy(data, copy.begin());
  return copy.data();
}

void TileStore::deliver(const ChunkView& chunk, const Pattern& pattern) {
  const Byte* const first = chunk.data + (pattern.chunk_offset - chunk.first) * chunk.element_step;
  stretches_.push_back({{pattern.memory_offset, pattern.memory_offset + pattern.size()},
                        {first, chunk.element_step, chunk.byte_step}});
}

const TileStore::Stretch& TileStore::stretch_at(Index place) const {
  return stretches_[count_leading(
      stretches_.size(), [&](std::size_t i) { return stretches_[i].places.end <= place; })];
}

const Byte* TileStore::elements(Interval places, const Conversion& conversion, Byte* room) const {
  const Index size = conversion.to_size();
  for (Index place = places.begin; place < places.end;) {
    const Stretch& stretch = stretch_at(place);
    const GatherSource source = stretch.source.from_element(place - stretch.places.begin);
    const Index count = std::min(places.end, stretch.places.end) - place;
    if (count == places.size() && conversion.is_copy() && source.step == size &&
        source.byte_step == 1) {
      return source.data;
    }
    conversion.apply(source, {room + (place - places.begin) * size, size}, count);
    place += count;
  }
  return room;
}

void TileStore::pick(std::span<const Index> places, Index shift, const Conversion& conversion,
                     Byte* out) {
  const Index size = conversion.to_size();
  if (places.back() - places.front() + 1 == std::ssize(places)) {
    const Byte* const all =
        elements({places.front() + shift, places.back() + shift + 1}, conversion, out);
    if (all != out) std::memcpy(out, all, places.size() * size);
    return;
  }
  while (!places.empty()) {
    const Stretch& stretch = stretch_at(places.front() + shift);
    pairs_.clear();
    for (const Index place : places) {
      if (place + shift >= stretch.places.end) break;
      pairs_.push_back({place + shift - stretch.places.begin, 0});
    }
    GatherSource source = stretch.source;
    source.pairs = pairs_.data();
    conversion.apply(source, {out, size}, std::ssize(pairs_));
    out += pairs_.size() * size;
    places = places.subspan(pairs_.size());
  }
}

}  // namespace slab
