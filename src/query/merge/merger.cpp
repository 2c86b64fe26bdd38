#include "query/merge/merger.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace slab {

Merger::Merger(Tables tables, const MergeSchema& schema, std::uint64_t input_nbytes,
               const WorkOptions& options)
    : schema_(schema), input_nbytes_(input_nbytes), options_(options), current_(tables.size()) {
  for (const auto& table : tables) {
    const Index rows = inputs_
                           .emplace_back(*table, schema.masks[inputs_.size()], schema,
                                         input_nbytes / tables.size(), options.threads)
                           .row_count();
    if (rows > kMaxElements - row_count_) fail(Cause::limit, "the tables have too many rows");
    row_count_ += rows;
  }
}

void Merger::report_progress() const {
  if (options_.progress && rows_done_ < row_count_ && !options_.progress(rows_done_, row_count_)) {
    fail(Cause::cancelled, "the progress callback cancelled the merge");
  }
}

LoserTree::Cursor Merger::advance(std::size_t input) {
  report_progress();
  current_[input] = inputs_[input].next_block();
  if (current_[input] == nullptr) return {};
  sources_.push_back(current_[input]);
  return {current_[input].get(), {static_cast<std::uint32_t>(sources_.size() - 1), 0}};
}

MergedRows Merger::next(Index max_rows) {
  if (!tree_) {
    std::vector<LoserTree::Cursor> cursors;
    while (cursors.size() < inputs_.size()) cursors.push_back(advance(cursors.size()));
    tree_.emplace(std::move(cursors), RowBlock::is_ordered_by_rank(schema_));
  }
  addresses_.reset(checked_multiply<std::size_t>(max_rows, sizeof(RowAddress), Cause::no_memory,
                                                 "the size of the result"));
  std::span rows(reinterpret_cast<RowAddress*>(addresses_.data()), max_rows);
  constexpr std::size_t kRowsPerReport = 1 << 20;
  std::uint64_t new_nbytes = 0;
  for (std::size_t count = 0; count < rows.size();) {
    report_progress();
    const std::size_t taken =
        tree_->take_rows(rows.subspan(count, std::min(rows.size() - count, kRowsPerReport)));
    count += taken;
    rows_done_ += static_cast<Index>(taken);
    const std::optional<std::size_t> input = tree_->input_needing_block();
    if (!input) continue;
    tree_->supply(advance(*input));
    if (current_[*input] != nullptr) new_nbytes += current_[*input]->nbytes();
    if (new_nbytes > input_nbytes_ && schema_.type->has_variable_part()) {
      rows = rows.first(std::min(rows.size(), round_up(count, 8)));
    }
  }
  MergedRows merged = gather(rows);

  sources_.clear();
  for (std::size_t input = 0; input < current_.size(); ++input) {
    if (current_[input] == nullptr) continue;
    tree_->renumber(input, static_cast<std::uint32_t>(sources_.size()));
    sources_.push_back(current_[input]);
  }
  return merged;
}

Buffer Merger::mask_of(std::size_t member, std::span<const RowAddress> rows) const {
  Buffer mask(ceil_div(rows.size(), 8));
  std::ranges::fill(mask.bytes(), 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_valid = sources_[rows[i].source]->is_valid(member, rows[i].row);
    mask.data()[i / 8] |= static_cast<Byte>(unsigned{is_valid} << (i % 8));
  }
  return mask;
}

MergedRows Merger::gather(std::span<const RowAddress> rows) const {
  const std::size_t count = schema_.members.size();
  MergedRows merged{std::vector<Column>(count), std::vector<Buffer>(count)};
  const int threads = threads_for(rows.size() * schema_.type->size, count, options_.threads);
  for_each_task<std::vector<TakeSource>>(count, threads, [&](std::size_t i, auto& sources) {
    const MergeSchema::Member& member = schema_.members[i];
    sources.clear();
    for (const auto& block : sources_) {
      const Column* const own = block->column(i);
      sources.push_back({own != nullptr ? own : &member.fill, own == nullptr});
    }
    if (member.may_be_missing) merged.masks[i] = mask_of(i, rows);
    if (!member.may_be_missing || !member.has_set_fill) {
      merged.columns[i] = take(member.type, sources, rows);
      return;
    }
    // What an earlier merge left out may hold another fill value than this one's.
    std::vector<RowAddress> filled(rows.begin(), rows.end());
    for (RowAddress& row : filled) {
      if (sources_[row.source]->is_valid(i, row.row)) continue;
      row.source = static_cast<std::uint32_t>(sources_.size());
    }
    sources.push_back({&member.fill, true});
    merged.columns[i] = take(member.type, sources, filled);
  });
  return merged;
}

Column merge(Tables tables, std::span<const SortKey> keys, const WorkOptions& options) {
  const MergeSchema schema(tables, keys);
  Merger merger(tables, schema, kMaxElements, options);
  const Index count = merger.row_count();
  MergedRows rows = merger.next(count);
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    if (rows.masks[i].size() > 0) apply_mask(rows.masks[i].bytes(), rows.columns[i]);
  }
  if (options.progress) options.progress(count, count);  // It is too late to cancel.
  if (schema.is_plain) return std::move(rows.columns[0]);
  return {.type = schema.type, .count = count, .children = std::move(rows.columns)};
}

}  // namespace slab
