// One worker's part of a scan.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "query/where/scan_request.hpp"
#include "query/where/tile_store.hpp"
#include "types/conversion.hpp"

namespace slab {

// A request that has been prepared. Workers share it.
struct ScanSetup {
  // A dataset with an operand.
  struct Input {
    Input(std::size_t number, const Dataset& now);

    std::size_t dataset;
    Space whole;
    DatasetPlan plan;  // It reads whatever tiles a TileStore wants, so its own pieces stay unused.
    Tiling tiling;
  };

  // An operand or a pick.
  struct Extract {
    std::size_t input;
    Conversion conversion;
  };

  explicit ScanSetup(const ScanRequest& given);

  const ScanRequest& request;
  std::deque<Input> inputs;
  std::size_t lead = 0;
  std::vector<Extract> operands;
  std::vector<Extract> picks;

 private:
  Extract extract_from(std::size_t dataset, const Datatype& memory_type);
};

class Scanner {
 public:
  explicit Scanner(const ScanSetup& setup);

  // The pieces are the lead's. Without `finds` it only counts.
  void scan(const PieceList& pieces, PartialHits* finds);

  [[nodiscard]] const ScanCounts& counts() const { return counts_; }

 private:
  // A piece that may have hits.
  struct Zone {
    Piece piece;
    Index tile;
    Interval extent;  // In the chunk.
    Verdict verdict;
    std::size_t first_shift;  // Of one for each input, from a chunk offset to a place in its store.
  };

  // Of an operand that has a mask.
  struct ValidityBits {
    MaskCursor cursor;
    StripMask strip{};
  };

  void consider(const Piece& piece);
  [[nodiscard]] Interval tiles_under(const Zone& zone, std::size_t input) const;
  [[nodiscard]] Index first_row_of_chunk(const Zone& zone) const;
  [[nodiscard]] Verdict judge(const Zone& zone);
  void want_tiles(const Zone& zone);

  void learn(std::size_t operand);
  [[nodiscard]] Numbers numbers_at(std::size_t operand, Interval places);
  [[nodiscard]] const StripMask* validity_at(std::size_t operand, const Zone& zone,
                                             Interval offsets);

  void test(const Zone& zone, PartialHits* finds);
  void mark_selected(const Zone& zone);
  void collect(const Zone& zone, Index first, std::span<const MaskWord> mask, PartialHits& finds);

  const ScanSetup& setup_;
  const Predicate& predicate_;
  const Tiling& lead_;
  ScanCounts counts_;
  std::deque<TileStore> stores_;  // For each input.
  std::vector<Index> last_touched_;

  std::vector<Zone> zones_;
  std::vector<Index> shifts_;
  std::vector<Extremes> extremes_;  // These four have one item for each operand.
  std::vector<OperandStrip> strip_;
  std::vector<std::optional<ValidityBits>> validities_;
  std::vector<Buffer> rooms_;
  std::vector<MaskWord> selected_;
  std::vector<Index> offsets_;  // In the chunk, of a strip's hits.
  Tiling::Line line_{};
};

}  // namespace slab
