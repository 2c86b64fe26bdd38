// Selecting by value: the count, the hits whole, or the hits in batches.
#pragma once

#include <optional>
#include <string>

#include "query/where/scan.hpp"
#include "query/where/side_file.hpp"
#include "query/where/written_rows.hpp"

namespace slab {

// The values are those of h5slab_minmax.
enum class MinMaxUse : std::uint8_t { in_memory, in_side_file, off };

struct WhereOptions {
  ReadOptions read;
  MinMaxUse minmax = MinMaxUse::in_memory;
  std::filesystem::path side_file_folder;
};

struct WhereSummary {
  ScanCounts counts;
  bool saved_side_file = false;
  std::string warning;
};

struct HitColumns {
  Column indices;
  std::optional<Column> values;
};

// Returns the type of the hits' indices, which is uint64.
TypePtr index_type();

// Returns the given selection in ascending order, or the whole table if `given` is null. Fails
// unless the selection lies within the table.
Space space_to_scan(const Table& table, const TableAccess& now, const Space* given);

// Returns the table's projections for this type. Fails unless the table's rows convert to the type.
std::vector<Projection> checked_projections(const Table& table, const TableAccess& now,
                                            const TypePtr& memory_type);

// One query, for one thread at a time. Use just one of count(), find_all() and next_batch().
class Where {
 public:
  // `memory_type` is that of the hits' values, and null if none are wanted. `space` is null for the
  // whole table. Fails unless the query makes sense.
  Where(std::shared_ptr<const Table> table, std::string_view condition, TypePtr memory_type,
        const Space* space, WhereOptions options);

  Index count();
  HitColumns find_all();

  // Returns none after the last batch. After a failure, the next call tries the same batch again.
  std::optional<HitColumns> next_batch(std::size_t batch_nbytes, bool wants_values);

  // Writes the side files. A query that runs to its end does so by itself. A failure only sets the
  // summary's warning.
  void save_indexes();

  // The summary is complete once all has been scanned.
  [[nodiscard]] const WhereSummary& summary() const { return summary_; }

 private:
  void open_indexes(const TableAccess& now);
  void drop_stale_indexes(const TableAccess& now);
  [[nodiscard]] bool scan_next_part(std::size_t batch_nbytes);
  void scan_all(Hits* hits);
  void skip_unwritten(const TableAccess& now, HitsAre use);
  void keep_up_with_writes(const TableAccess& now);
  void scan_part(const TableAccess& now, Index max_size, Hits* hits);
  [[nodiscard]] bool report_progress(Index done) const;
  void finish();
  [[nodiscard]] Index part_size(std::size_t batch_nbytes) const;
  [[nodiscard]] HitColumns columns_of(Hits hits, bool wants_values) const;

  std::shared_ptr<const Table> table_;
  Predicate predicate_;
  TypePtr memory_type_;
  std::optional<Space> space_;  // This is what is scanned.
  WhereOptions options_;

  // The scan picks the projections that it decodes anyway. The others are read afterwards, at the
  // hits.
  std::vector<Projection> projections_;
  std::vector<Projection> picks_;

  std::vector<std::shared_ptr<const MinMaxIndex>> indexes_;
  std::vector<SideFile> side_files_;

  // While the scan keeps to the written part of a sparse table, this holds the whole selection.
  struct Narrowing {
    Space selected;
    std::uint64_t change_count;
    Index last_scanned = -1;  // The scan had come to this flat index at the latest change.
  };
  std::optional<Narrowing> narrowing_;

  bool has_ended_ = false;
  Index scanned_ = 0;  // So many of the elements of `space_` are done.
  Hits pending_;
  Index handed_out_ = 0;  // So many of the pending hits have been returned.
  WhereSummary summary_;
};

}  // namespace slab
