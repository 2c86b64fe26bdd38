#include "query/merge/merge_input.hpp"

#include <algorithm>

#include "query/row_space.hpp"
#include "read/host_read.hpp"
#include "select/selection_part.hpp"
#include "values/take.hpp"
#include "values/values.hpp"

namespace slab {

MergeInput::MergeInput(const Table& table, const MaskDatasets& masks, const MergeSchema& schema,
                       std::uint64_t block_nbytes, int threads)
    : table_(table),
      masks_(masks),
      schema_(schema),
      type_(schema.type_for(table)),
      projections_(table.projections_of_columns(type_)),
      block_nbytes_(block_nbytes),
      options_{.threads = threads, .progress = {}},
      row_count_(TableAccess(table).row_count()) {
  for (const Dataset& dataset : table.datasets()) {
    const DatasetHeader& header = dataset.header();
    if (!header.pipeline.empty()) chunk_rows_ = std::max(chunk_rows_, header.chunk_shape[0]);
  }
  const std::uint64_t row_nbytes = type_->size + schema.keys.size() * sizeof(std::uint64_t);
  const auto rows =
      static_cast<Index>(std::clamp<std::uint64_t>(block_nbytes / row_nbytes, 1, kMaxBlockRows));
  max_rows_ = std::min(std::clamp(chunk_rows_, rows, kMaxOversize * rows), kMaxBlockRows);
  wanted_rows_ = max_rows_;
}

std::shared_ptr<const RowBlock> MergeInput::next_block() {
  if (next_row_ == row_count_) return latest_ = nullptr;
  Column rows = read_rows();
  std::vector<RowMask> masks = read_masks(rows.count);
  const auto block = std::make_shared<const RowBlock>(schema_, std::move(rows), std::move(masks));
  require_keys(*block);
  check_order(*block);
  next_row_ += block->count();
  return latest_ = block;
}

// The rows end where a chunk does, if they can.
Interval MergeInput::next_rows() const {
  const Selection all = Product{{Slice::range(0, row_count_)}};
  return {next_row_, next_row_ + size_of(selection_part(all, {&row_count_, 1}, {&chunk_rows_, 1},
                                                        next_row_, wanted_rows_))};
}

Column MergeInput::read_rows() {
  const TableAccess now(table_);
  const Interval rows = next_rows();
  const Space space = space_of_rows(Extent{{row_count_}, {}}, rows);
  const auto variable_projections = std::ranges::count_if(
      projections_,
      [](const Projection& projection) { return projection.memory_type->has_variable_part(); });

  // Strings and lists show their size only in their descriptors, and may cut the block short.
  std::deque<ColumnBuilder> builders;
  std::vector<Buffer> staged(projections_.size());
  Index count = rows.size();
  for (std::size_t i = 0; i < projections_.size(); ++i) {
    const auto& [number, type] = projections_[i];
    const ColumnBuilder& builder = builders.emplace_back(now[number], type, options_.threads);
    if (has_scattered_heaps(now[number], *type)) continue;
    read_dense(now[number], builder.staged_type(), space, options_, staged[i], Caching::never);
    if (!type->has_variable_part()) continue;
    count = std::min(
        count, builder.count_fitting(staged[i].bytes(), block_nbytes_ / variable_projections));
  }
  if (count < rows.size() || wanted_rows_ < max_rows_) {
    wanted_rows_ = std::min(max_rows_, count < rows.size() ? count : 2 * wanted_rows_);
  }

  std::vector<Column> columns;
  for (std::size_t i = 0; i < projections_.size(); ++i) {
    const auto& [number, type] = projections_[i];
    if (has_scattered_heaps(now[number], *type)) {
      const Space kept = space_of_rows(space.extent(), {rows.begin, rows.begin + count});
      columns.push_back(read_values(now[number], type, kept, options_));
      continue;
    }
    Buffer elements = std::move(staged[i]);
    elements.shrink(count * builders[i].staged_type().size);
    columns.push_back(is_leaf(*type) ? Column{type, count, std::move(elements)}
                                     : builders[i].build(elements.bytes()));
  }
  if (table_.form() == Table::Form::records) return std::move(columns[0]);
  return {.type = type_, .count = count, .children = std::move(columns)};
}

std::vector<RowMask> MergeInput::read_masks(Index count) const {
  std::vector<RowMask> masks(schema_.members.size());
  for (std::size_t i = 0; i < masks.size(); ++i) {
    const auto stored = masks_.find(schema_.members[i].name);
    if (stored != masks_.end()) masks[i] = RowMask(stored->second, {next_row_, next_row_ + count});
  }
  return masks;
}

void MergeInput::require_keys(const RowBlock& block) const {
  for (const MergeSchema::Key& key : schema_.keys) {
    const std::string& name = schema_.members[key.member].name;
    if (!masks_.contains(name)) continue;
    for (Index row = 0; row < block.count(); ++row) {
      if (block.is_valid(key.member, row)) continue;
      fail(Cause::bad_argument, "{}: the key {} has no value in row {}", table_.name_in_messages(),
           quote(name), next_row_ + row);
    }
  }
}

void MergeInput::check_order(const RowBlock& block) const {
  const auto reject = [&](Index row) { schema_.fail_unsorted(table_, row); };
  if (latest_ != nullptr && latest_->compare(latest_->count() - 1, block, 0) > 0) reject(next_row_);
  const std::uint64_t* const ranks = block.ranks(0);
  const bool ranks_suffice = RowBlock::is_ordered_by_rank(schema_);
  for (Index row = 1; row < block.count(); ++row) {
    if (ranks_suffice ? ranks[row - 1] > ranks[row] : block.compare(row - 1, block, row) > 0) {
      reject(next_row_ + row);
    }
  }
}

}  // namespace slab
