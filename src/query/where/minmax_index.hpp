// The extremes of each tile of one operand, as far as scans have seen them. A later scan skips the
// tiles whose extremes rule out any hit.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "io/file_watch.hpp"
#include "query/table.hpp"
#include "query/vector_scan.hpp"
#include "query/where/tiling.hpp"

namespace slab {

// Many threads may use it at once. Those that learn the same tile store the same values.
class MinMaxIndex {
 public:
  // Says which operand an index is about, in a given state of a file.
  struct Subject {
    Address dataset;
    Index offset;
    Index tile_size;
    Index tile_count;

    bool operator==(const Subject&) const = default;
  };

  // A tile's extremes in the operand's own type, as a side file holds them too.
  struct Record {
    std::uint64_t min;
    std::uint64_t max;
    Index nan_count;  // It is -1 if the tile has not been seen.
  };

  // Returns the index that the open file keeps for the operand. That is right for as long as the
  // file has the stamp that it was opened with. Returns null if the stamp has changed or could miss
  // a change, if the data lies in other files, or if the index would be too large.
  static std::shared_ptr<const MinMaxIndex> of(const Dataset& dataset, const Operand& operand,
                                               const Tiling& tiling, FileWatch::Patience patience);

  MinMaxIndex(const Subject& subject, Scalar scalar);

  [[nodiscard]] const Subject& subject() const { return subject_; }

  // Returns none for a tile that no learn() has told of.
  [[nodiscard]] std::optional<Extremes> find(Index tile) const;
  void learn(Index tile, const Extremes& extremes) const;

  [[nodiscard]] Record record(Index tile) const;
  void learn(Index tile, const Record& record) const;

 private:
  struct Entry {
    std::atomic<std::uint64_t> min;
    std::atomic<std::uint64_t> max;
    std::atomic<Index> nan_count = -1;  // It is written last.
  };

  Subject subject_;
  Scalar scalar_;
  mutable std::vector<Entry> entries_;
};

}  // namespace slab
