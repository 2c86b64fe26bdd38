#include "query/where/where.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/search.hpp"
#include "select/selection_part.hpp"
#include "values/take.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

Hits slice_of(const Hits& hits, Interval range) {
  const auto slice = [&](const Buffer& whole) {
    const std::size_t size = whole.size() / hits.count;
    Buffer part(range.size() * size);
    std::memcpy(part.data(), whole.data() + range.begin * size, part.size());
    return part;
  };
  Hits part{range.size(), slice(hits.indices)};
  for (const Buffer& picked : hits.picked) part.picked.push_back(slice(picked));
  return part;
}

void require_within(const Table& table, const TableAccess& now, const Space& space) {
  in_context([&] { return table.name_in_messages(); },
             [&] { count_selected(space, now.extent()); });
}

Index flat_index_at(const Space& space, Index ordinal) {
  const Shape element = selected_element(space.selection(), space.shape(), ordinal);
  const Shape steps = row_major_steps(space.shape());
  return std::inner_product(element.begin(), element.end(), steps.begin(), Index{0});
}

void mark_missing(MaskCursor mask, std::span<const std::uint64_t> rows, Column& column) {
  std::vector<Byte> bits(ceil_div(rows.size(), 8));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    bits[i / 8] |=
        static_cast<Byte>(unsigned{mask.is_valid(static_cast<Index>(rows[i]))} << (i % 8));
  }
  apply_mask(bits, column);
}

// Rows that are not read as compounds are missing if any part of them is.
void mark_missing(const Table& table, const TableAccess& now, std::span<const std::uint64_t> rows,
                  Column& values) {
  const bool has_columns =
      table.form() != Table::Form::elements && values.type->type_class == TypeClass::compound;
  const std::vector<Datatype::Field>& fields = values.type->fields;
  for (const auto& [name, mask] : table.masks()) {
    const auto field = std::ranges::find(fields, name, &Datatype::Field::name);
    if (has_columns && field == fields.end()) continue;
    mark_missing(now.cursor_of(mask), rows,
                 has_columns ? values.children[field - fields.begin()] : values);
  }
}

}  // namespace

TypePtr index_type() {
  return make_number_type(NumberFormat::integer(NumberFormat::Kind::unsigned_integer, 8));
}

Space space_to_scan(const Table& table, const TableAccess& now, const Space* given) {
  Space space(given != nullptr ? given->extent() : now.extent());
  if (given != nullptr) space.select(ascending(given->selection()));
  require_within(table, now, space);
  return space;
}

std::vector<Projection> checked_projections(const Table& table, const TableAccess& now,
                                            const TypePtr& memory_type) {
  std::vector<Projection> projections = table.projections_of(memory_type);
  for (const Projection& projection : projections) {
    const ColumnBuilder possible(now[projection.dataset], projection.memory_type, 1);
  }
  return projections;
}

Where::Where(std::shared_ptr<const Table> table, std::string_view condition, TypePtr memory_type,
             const Space* space, WhereOptions options)
    : table_(std::move(table)),
      predicate_(condition, *table_),
      memory_type_(std::move(memory_type)),
      options_(std::move(options)) {
  const TableAccess now(*table_);
  space_.emplace(space_to_scan(*table_, now, space));
  if (memory_type_ != nullptr) projections_ = checked_projections(*table_, now, memory_type_);
  for (const Projection& projection : projections_) {
    if (!projection.memory_type->has_variable_part() &&
        std::ranges::count(predicate_.operands(), projection.dataset, &Operand::dataset) > 0) {
      picks_.push_back(projection);
    }
  }
  indexes_.resize(predicate_.operands().size());
  if (space_->selected_count() > 0 && options_.minmax != MinMaxUse::off) open_indexes(now);
}

void Where::open_indexes(const TableAccess& now) {
  using Patience = FileWatch::Patience;
  const bool is_kept = options_.minmax == MinMaxUse::in_side_file;
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    const Operand& operand = predicate_.operands()[i];
    const Dataset& dataset = now[operand.dataset];
    indexes_[i] = MinMaxIndex::of(dataset, operand, Tiling(dataset.header()),
                                  is_kept ? Patience::seconds : Patience::milliseconds);
    if (!is_kept) continue;
    if (indexes_[i] == nullptr) {
      summary_.warning = dataset.name_in_messages() +
                         ": it gets no index: its file is being changed or is on tmpfs, its data "
                         "lies in other files, or it has too many chunks";
      continue;
    }
    const FileStamp stamp = stamp_of(dataset.file().container().source().watch()->at_open());
    const auto known = std::ranges::find(side_files_, stamp, &SideFile::stamp);
    (known != side_files_.end()
         ? *known
         : side_files_.emplace_back(dataset.file(), stamp, options_.side_file_folder))
        .attach(indexes_[i]);
  }
}

void Where::drop_stale_indexes(const TableAccess& now) {
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    const Container& file = now[predicate_.operands()[i].dataset].file().container();
    if (indexes_[i] != nullptr && !file.source().watch()->has_first_stamp()) indexes_[i] = nullptr;
  }
}

Index Where::count() {
  scan_all(nullptr);
  return summary_.counts.hits;
}

HitColumns Where::find_all() {
  Hits hits{.picked = std::vector<Buffer>(picks_.size())};
  scan_all(&hits);
  return columns_of(std::move(hits), memory_type_ != nullptr);
}

std::optional<HitColumns> Where::next_batch(std::size_t batch_nbytes, bool wants_values) {
  while (handed_out_ == pending_.count) {
    pending_ = {};
    handed_out_ = 0;
    if (!scan_next_part(batch_nbytes)) {
      finish();
      return std::nullopt;
    }
  }
  const Index count = std::clamp<std::uint64_t>(batch_nbytes / (sizeof(Index) + memory_type_->size),
                                                1, pending_.count - handed_out_);
  HitColumns batch =
      columns_of(slice_of(pending_, {handed_out_, handed_out_ + count}), wants_values);
  handed_out_ += count;
  return batch;
}

// Returns so few elements that their hits fit even if all are, but enough to keep threads busy.
Index Where::part_size(std::size_t batch_nbytes) const {
  constexpr std::size_t kLeastPartNbytes = 32 * kMiB;
  std::size_t hit_nbytes = sizeof(Index);
  for (const Projection& pick : picks_) hit_nbytes += pick.memory_type->size;
  return std::max<Index>(1,
                         static_cast<Index>(std::max(batch_nbytes, kLeastPartNbytes) / hit_nbytes));
}

void Where::scan_all(Hits* hits) {
  {
    const TableAccess now(*table_);
    skip_unwritten(now, hits != nullptr ? HitsAre::listed : HitsAre::counted);
    scan_part(now, kMaxElements, hits);
  }
  finish();
}

// Returns false if nothing was left.
bool Where::scan_next_part(std::size_t batch_nbytes) {
  if (has_ended_ || (!narrowing_ && scanned_ == space_->selected_count())) return false;
  const TableAccess now(*table_);
  drop_stale_indexes(now);  // The caller may have taken its time.
  if (narrowing_) {
    keep_up_with_writes(now);
  } else if (scanned_ == 0) {
    skip_unwritten(now, HitsAre::listed);
  }
  has_ended_ = scanned_ == space_->selected_count();
  scan_part(now, part_size(batch_nbytes), &pending_);
  return !has_ended_;
}

void Where::skip_unwritten(const TableAccess& now, HitsAre use) {
  require_within(*table_, now, *space_);
  std::optional<SparseSelection> sparse = part_if_sparse(now, predicate_, *space_, use);
  if (!sparse) return;
  if (sparse->others_are_hits) {
    summary_.counts.hits += space_->selected_count() - sparse->written.selected_count();
  }
  narrowing_ = {*std::exchange(space_, std::move(sparse->written)), count_changes(now, predicate_)};
}

// What was written since the last batch may lie ahead of the scan, in chunks that it would skip.
void Where::keep_up_with_writes(const TableAccess& now) {
  const std::uint64_t change_count = count_changes(now, predicate_);
  if (change_count == narrowing_->change_count) return;
  const Space& selected = narrowing_->selected;
  require_within(*table_, now, selected);
  std::optional<SparseSelection> sparse =
      part_if_sparse(now, predicate_, selected, HitsAre::listed);
  Space next = sparse ? std::move(sparse->written) : Space(selected);
  if (scanned_ > 0) {
    narrowing_->last_scanned =
        std::max(narrowing_->last_scanned, flat_index_at(*space_, scanned_ - 1));
  }
  scanned_ = static_cast<Index>(count_leading(next.selected_count(), [&](std::size_t ordinal) {
    return flat_index_at(next, static_cast<Index>(ordinal)) <= narrowing_->last_scanned;
  }));
  space_ = std::move(next);
  narrowing_->change_count = change_count;
}

void Where::scan_part(const TableAccess& now, Index max_size, Hits* hits) {
  const Index total = space_->selected_count();
  if (scanned_ == total) return;
  std::optional<Space> part;
  if (scanned_ > 0 || max_size < total) {
    const Shape& chunk_shape = now[predicate_.operands()[0].dataset].header().chunk_shape;
    part.emplace(space_->extent())
        .select(
            selection_part(space_->selection(), space_->shape(), chunk_shape, scanned_, max_size));
  }
  const Space& space = part ? *part : *space_;
  const Index count = in_context([&] { return table_->name_in_messages(); },
                                 [&] { return count_selected(space, now.extent()); });

  ReadOptions options = options_.read;
  if (options.progress) {
    options.progress = [&](std::uint64_t done, std::uint64_t part_total) {
      return done == part_total || report_progress(scanned_ + static_cast<Index>(done));
    };
  }
  summary_.counts.include(scan({now, predicate_, indexes_, space, picks_}, options, hits));
  scanned_ += count;
}

bool Where::report_progress(Index done) const {
  std::uint64_t nbytes = 0;
  for (const Operand& operand : predicate_.operands()) nbytes += operand.stored->size;
  return options_.read.progress(saturating_multiply(nbytes, done),
                                saturating_multiply(nbytes, space_->selected_count()));
}

void Where::save_indexes() {
  for (SideFile& file : side_files_) {
    try {
      if (file.save()) summary_.saved_side_file = true;
    } catch (const Error& error) {
      summary_.warning = fmt::format("the index was not saved: {}", error.what());
    }
  }
  side_files_.clear();
}

void Where::finish() {
  save_indexes();
  if (options_.read.progress) std::ignore = report_progress(scanned_);  // It is too late to cancel.
}

HitColumns Where::columns_of(Hits hits, bool wants_values) const {
  HitColumns result{{index_type(), hits.count, std::move(hits.indices)}, std::nullopt};
  if (!wants_values) return result;

  const TableAccess now(*table_);
  const std::span rows(reinterpret_cast<const std::uint64_t*>(result.indices.data.data()),
                       static_cast<std::size_t>(hits.count));
  Space at_hits(now.extent());
  if (picks_.size() < projections_.size()) at_hits.select_offsets(rows);
  ReadOptions options = options_.read;
  options.progress = nullptr;
  std::vector<Column> columns;
  for (std::size_t pick = 0; const auto& [number, type] : projections_) {
    if (pick == picks_.size() || picks_[pick].dataset != number) {
      columns.push_back(read_values(now[number], type, at_hits, options));
    } else if (Buffer picked = std::move(hits.picked[pick++]); is_leaf(*type)) {
      columns.push_back({type, hits.count, std::move(picked)});
    } else {
      columns.push_back(ColumnBuilder(now[number], type, options.threads).build(picked.bytes()));
    }
  }
  result.values = table_->join(memory_type_, hits.count, std::move(columns));
  mark_missing(*table_, now, rows, *result.values);
  return result;
}

}  // namespace slab
