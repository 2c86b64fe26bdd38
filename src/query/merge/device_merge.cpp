#include "query/merge/device_merge.hpp"

#include <algorithm>

#include "device/gpus.hpp"
#include "device/query.hpp"
#include "query/merge/merger.hpp"
#include "values/device_values.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

bool suits_device(const MergeSchema& schema) {
  return !schema.type->has_variable_part() &&
         std::ranges::all_of(schema.masks, [](const MaskDatasets& own) { return own.empty(); }) &&
         std::ranges::all_of(schema.keys, [&](const MergeSchema::Key& key) {
           const Datatype& type = *schema.members[key.member].type;
           return !type.is_string() && comparable_type(type)->size == type.size;
         });
}

class DeviceMerge {
 public:
  DeviceMerge(Tables tables, MergeSchema& schema, const WorkOptions& options,
              const DeviceTarget& target)
      : schema_(schema), target_(target) {
    for (MergeSchema::Member& member : schema.members) {
      if (member.may_be_missing) move_to_device(member.fill, target, options.threads);
    }
    Index total = 0;
    for (const auto& table : tables) total += TableAccess(*table).row_count();
    ReadOptions loading{.threads = options.threads, .progress = {}};
    if (options.progress && total > 0) {  // No row is merged yet, but this is what takes long.
      loading.progress = [&](std::uint64_t, std::uint64_t) { return options.progress(0, total); };
    }
    for (const auto& table : tables) load(*table, loading);

    std::vector<DeviceKey> keys;
    keys.reserve(schema.keys.size());
    for (const MergeSchema::Key& key : schema.keys) {
      keys.push_back(
          {scalar_of(*comparable_type(*schema.members[key.member].type)), key.is_descending});
    }
    std::vector<const Byte*> key_columns;
    for (const auto& input : inputs_) {
      for (const MergeSchema::Key& key : schema.keys) {
        key_columns.push_back(input[key.member]->buffers().data.data());
      }
    }
    const DeviceRuns runs{keys, key_columns, starts_};
    if (const auto row = find_disorder_on_device(target_, runs)) {
      const std::size_t input = std::ranges::upper_bound(starts_, *row) - starts_.begin() - 1;
      schema.fail_unsorted(*tables[input], *row - starts_[input]);
    }
    rows_ = merge_on_device(target_, runs);
  }

  [[nodiscard]] Index row_count() const { return starts_.back(); }

  [[nodiscard]] Column gather(std::size_t member) const {
    std::vector<const Column*> columns;
    std::vector<DeviceSource> sources;
    Index null_count = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const std::optional<Column>& own = inputs_[i][member];
      columns.push_back(own ? &*own : &schema_.members[member].fill);
      sources.push_back({nullptr, !own});
      if (!own) null_count += starts_[i + 1] - starts_[i];
    }
    Column column = take(schema_.members[member].type, columns, sources, 1);
    if (null_count == 0) return column;
    const auto mask = mask_on_device(target_, sources, rows_.get(), row_count());
    column.null_count = null_count;
    column.on_device->memory.push_back(mask);
    column.on_device->buffers.validity = {mask.get(),
                                          static_cast<std::size_t>(ceil_div(row_count(), 8))};
    return column;
  }

 private:
  void load(const Table& table, const ReadOptions& options) {
    const TableAccess now(table);
    starts_.push_back(starts_.back() + now.row_count());
    const TypePtr type = schema_.type_for(table);
    std::vector<Column> columns;
    for (const auto& [number, own] : table.projections_of_columns(type)) {
      columns.push_back(read_values(now[number], own, Space(now.extent()), options, target_));
    }
    if (table.form() == Table::Form::records) columns = std::exchange(columns[0].children, {});
    auto& input = inputs_.emplace_back(schema_.members.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      input[&schema_.type->field_named(type->fields[i].name) - schema_.type->fields.data()] =
          std::move(columns[i]);
    }
  }

  // Each row has `items` elements of the type.
  [[nodiscard]] Column take(const TypePtr& type, const std::vector<const Column*>& columns,
                            std::vector<DeviceSource> sources, Index items) const {
    if (is_leaf(*type)) {
      for (std::size_t i = 0; i < sources.size(); ++i) {
        sources[i].data = columns[i]->buffers().data.data();
      }
      return column_on_device(
          type, row_count() * items, target_.device,
          take_on_device(target_, sources, items * type->size, rows_.get(), row_count()));
    }
    Column column{.type = type,
                  .count = row_count() * items,
                  .on_device = Column::OnDevice{target_.device, {}, {}}};
    for (std::size_t k = 0; k < columns[0]->children.size(); ++k) {
      std::vector<const Column*> children = columns;
      for (const Column*& each : children) each = &each->children[k];
      column.children.push_back(
          type->fields.empty()
              ? take(type->base, children, sources, items * element_count(type->array_shape))
              : take(type->fields[k].type, children, sources, items));
    }
    return column;
  }

  const MergeSchema& schema_;
  const DeviceTarget& target_;
  std::vector<std::vector<std::optional<Column>>> inputs_;  // Each has a column for each member.
  std::vector<Index> starts_{0};
  std::shared_ptr<Byte> rows_;
};

}  // namespace

Column merge_to_device(Tables tables, std::span<const SortKey> keys, const WorkOptions& options,
                       const DeviceTarget& target) {
  check_device_number(target.device);
  MergeSchema schema(tables, keys);
  if (!suits_device(schema)) {
    Column merged = merge(tables, keys, options);
    move_to_device(merged, target, options.threads);
    return merged;
  }
  const DeviceMerge merged(tables, schema, options, target);
  Column result{.type = schema.type,
                .count = merged.row_count(),
                .on_device = Column::OnDevice{target.device, {}, {}}};
  for (std::size_t i = 0; i < schema.members.size(); ++i) {
    result.children.push_back(merged.gather(i));
  }
  if (options.progress) options.progress(result.count, result.count);
  if (schema.is_plain) return std::move(result.children[0]);
  return result;
}

}  // namespace slab
