// The sink of a scan. It keeps a few tiles of one dataset as the decoder left them, shuffled or
// not, so that the columns of a test, and then the hits, can be picked from them.
#pragma once

#include <optional>
#include <vector>

#include "query/where/tiling.hpp"
#include "read/piece_reader.hpp"
#include "select/mapping/excerpt_builder.hpp"

namespace slab {

// For one worker. The wanted tiles follow one another, and an element's place counts from the
// first.
class TileStore final : private Sink {
 public:
  // Borrows both. The plan is one of the whole dataset.
  TileStore(const DatasetPlan& plan, const Tiling& tiling);

  // Forgets the tiles, and keeps their memory.
  void clear();

  // Returns the place of the tile's first element. Numbers must not fall.
  Index want(Index number);

  // Says which elements of the wanted tiles are needed: those of the piece, at its chunk offsets
  // plus `first_offset`, whose places are its offsets plus `first_place`. Of a virtual dataset no
  // others are read, since their sources may be missing.
  void need(const Piece& piece, Index first_offset, Index first_place);

  struct Wanted {
    Index number;
    Index place;
  };
  [[nodiscard]] std::span<const Wanted> wanted() const { return wanted_; }

  void load();

  // The elements at these places, one after another: where they lie, or else in `room`.
  const Byte* elements(Interval places, const Conversion& conversion, Byte* room) const;

  // The places are `shift` more than these ascending numbers.
  void pick(std::span<const Index> places, Index shift, const Conversion& conversion, Byte* out);

 private:
  struct Stretch {
    Interval places;
    GatherSource source;
  };

  MutableBytes staging(std::size_t nbytes) override;
  const Byte* hold(Bytes data) override;
  void deliver(const ChunkView& chunk, const Pattern& pattern) override;

  [[nodiscard]] const Stretch& stretch_at(Index place) const;

  void load_from_sources(const Excerpt& needed);

  const DatasetPlan& plan_;
  const Tiling& tiling_;
  PieceReader reader_{this};
  PieceList pieces_;
  std::optional<ExcerptBuilder> needed_;  // Only a virtual dataset has one.
  std::vector<Wanted> wanted_;
  std::vector<Buffer> buffers_;
  std::size_t used_buffers_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<OffsetPair> pairs_;
};

}  // namespace slab
