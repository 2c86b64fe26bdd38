// The last stage of a read: from a piece's elements, in whatever form they came, to the sink.
#pragma once

#include <vector>

#include "read/dataset_plan.hpp"
#include "read/sink.hpp"

namespace slab {

// It serves one worker and one plan, and borrows both arguments.
class Delivery {
 public:
  Delivery(const DatasetPlan& plan, Sink& sink);

  void from_chunk(const Piece& piece, const DecodedChunk& chunk);
  void from_view(const Piece& piece, const ChunkView& view) const;
  void from_fill_value(const Piece& piece);

  // Returns the sink's own memory for the piece, if that is a whole chunk and needs no gathering.
  // The sink must keep stored elements as they are.
  [[nodiscard]] MutableBytes landing_for_whole_chunk(const Piece& piece) const;

 private:
  void from_packed_chunk(const Piece& piece, Bytes packed);
  MutableBytes room_for(std::size_t nbytes);

  const DatasetHeader& header_;
  Sink& sink_;
  Buffer room_;
  std::vector<OffsetPair> lists_;
};

}  // namespace slab
