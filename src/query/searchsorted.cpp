#include "query/searchsorted.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/search.hpp"
#include "query/row_space.hpp"
#include "read/host_read.hpp"

namespace slab {
namespace {

class SortedSearch {
 public:
  SortedSearch(const Dataset& dataset, const Operand& operand, bool is_descending, Side side,
               const Numbers& sought, std::span<std::uint64_t> rows)
      : dataset_(dataset),
        operand_(operand),
        is_descending_(is_descending),
        side_(side),
        sought_(sought),
        rows_(rows) {}

  void run(Index row_count) {
    std::vector<Index> all(sought_.count);
    std::iota(all.begin(), all.end(), 0);
    search({0, row_count}, all);
  }

 private:
  [[nodiscard]] bool is_before(ExactNumber a, ExactNumber b) const {
    if (std::isnan(b)) return !std::isnan(a);
    return is_descending_ ? a > b : a < b;
  }

  // Returns whether the `i`th sought number belongs after a row with this value.
  [[nodiscard]] bool passes(Index i, ExactNumber value) const {
    return side_ == Side::left ? is_before(value, sought_[i]) : !is_before(sought_[i], value);
  }

  // The answers for `which` lie from the first of the rows to just past the last. The rows are
  // whole tiles.
  void search(Interval rows, std::span<Index> which) {
    if (rows.size() == 0) {
      for (const Index i : which) rows_[i] = rows.begin;
    }
    if (rows.size() == 0 || which.empty()) return;
    const GridAxis axis = grid_for_reading(dataset_.header())[0];
    Interval middle = axis.tile(axis.tile_at(rows.begin + rows.size() / 2)).range;
    middle.end = std::min(middle.end, rows.end);
    read_dense(dataset_, *operand_.memory_type, space_of_rows(dataset_.header().extent, middle), {},
               tile_);
    const Numbers values{operand_.scalar, tile_.data(), middle.size()};

    const auto move_to_front = [&](std::span<Index> some, ExactNumber value) {
      return std::ranges::partition(some, [&](Index i) { return !passes(i, value); }).begin();
    };
    const auto inside = move_to_front(which, values[0]);
    const auto later = move_to_front({inside, which.end()}, values[values.count - 1]);
    for (const Index i : std::span(inside, later)) {
      rows_[i] =
          middle.begin + count_leading(values.count, [&](Index k) { return passes(i, values[k]); });
    }
    search({rows.begin, middle.begin}, {which.begin(), inside});
    search({middle.end, rows.end}, {later, which.end()});
  }

  const Dataset& dataset_;
  const Operand& operand_;
  bool is_descending_;
  Side side_;
  const Numbers& sought_;
  std::span<std::uint64_t> rows_;
  Buffer tile_;
};

// Returns `row_count` if there is none.
Index first_missing_row(MaskCursor mask, Index row_count) {
  for (Index row = 0; row < row_count; row += kMaskWordBits) {
    const int valid = std::countr_one(mask.word_at(row));
    if (valid < kMaskWordBits) return std::min(row + valid, row_count);
  }
  return row_count;
}

}  // namespace

void searchsorted(const Table& table, const SortKey& key, Side side, const Numbers& sought,
                  std::span<std::uint64_t> rows) {
  const Operand operand = in_context([&] { return table.name_in_messages(); },
                                     [&] { return table.operand_named(key.column); });
  const TableAccess now(table);
  if (operand.mask != nullptr) {
    const Index row = first_missing_row(now.cursor_of(*operand.mask), now.row_count());
    if (row < now.row_count()) {
      fail(Cause::bad_argument, "{}: the key {} has no value in row {}", table.name_in_messages(),
           quote(key.column), row);
    }
  }
  SortedSearch(now[operand.dataset], operand, key.is_descending, side, sought, rows)
      .run(now.row_count());
}

}  // namespace slab
