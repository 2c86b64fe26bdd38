// The last stage of a read: from a piece's elements, in whatever form they came, to the sink.
#pragma once

#include <vector>

#include "read/destination.hpp"

namespace slab {

// For one worker and one transfer.
class Delivery {
 public:
  Delivery(const Transfer& transfer, Sink& sink);

  void from_chunk(const Piece& piece, const DecodedChunk& chunk);
  void from_view(const Piece& piece, const ChunkView& view) const;
  void from_fill_value(const Piece& piece);
  void from_virtual_dataset(const Piece& piece);

  // The sink's own memory for the piece, if that is a whole chunk and needs no gathering.
  [[nodiscard]] MutableBytes landing_for_whole_chunk(const Piece& piece) const;

 private:
  void from_packed_chunk(const Piece& piece, Bytes packed);
  MutableBytes room_for(std::size_t nbytes);

  const Transfer& transfer_;
  const DatasetHeader& header_;
  Sink& sink_;
  Buffer room_;
  std::vector<OffsetPair> lists_;
  FixedVector<Slice, kMaxRank> cover_;  // For a virtual dataset: all that is selected, and more.
};

}  // namespace slab
