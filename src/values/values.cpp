#include "values/values.hpp"

#include <algorithm>
#include <deque>

#include "device/gpus.hpp"
#include "device/read.hpp"
#include "read/host_read.hpp"
#include "read/source_shares.hpp"
#include "values/device_values.hpp"
#include "values/take.hpp"

namespace slab {
namespace {

// Returns `to`, but with its variable parts as `from` has them.
TypePtr staged_type_for(const TypePtr& from, const TypePtr& to) {
  if (!to->has_variable_part()) {
    const Conversion possible(*from, *to);
    return to;
  }
  if (from->type_class != to->type_class || from->array_shape != to->array_shape) {
    fail(Cause::bad_argument, "there is no conversion from {} to {}", to_text(*from), to_text(*to));
  }
  if (to->type_class == TypeClass::array) {
    return make_array_type(staged_type_for(from->base, to->base), to->array_shape, Cause::limit);
  }
  if (to->type_class == TypeClass::variable_list) staged_type_for(from->base, to->base);
  if (to->type_class != TypeClass::compound) return from;
  std::vector<Datatype::Field> fields = to->fields;
  for (Datatype::Field& field : fields) {
    const TypePtr& source = from->field_named(field.name).type;
    field.type = in_context([&] { return "field " + quote(field.name); },
                            [&] { return staged_type_for(source, field.type); });
  }
  return make_aligned_compound_type(std::move(fields), Cause::limit);
}

// libhdf5 hands out C strings, so nothing after a NUL is seen.
void cut_at_nuls(Column& strings) {
  Byte* const data = strings.data.data();
  if (as_text(strings.data.bytes()).find('\0') == std::string_view::npos) return;
  const std::span<Index> offsets = strings.offset_span();
  Byte* from = data;
  for (Index i = 0; i < strings.count; ++i) {
    Byte* const end = data + offsets[i + 1];
    const Index length = std::find(from, end, 0) - from;
    std::memmove(data + offsets[i], std::exchange(from, end), length);
    offsets[i + 1] = offsets[i] + length;
  }
  strings.data.shrink(offsets.back());
}

}  // namespace

ColumnBuilder::ColumnBuilder(const Dataset& dataset, TypePtr memory_type, int threads,
                             const std::optional<DeviceTarget>& target)
    : dataset_(dataset),
      file_(dataset.file().container()),
      type_(std::move(memory_type)),
      staged_(in_context([&] { return dataset.name_in_messages(); },
                         [&] { return staged_type_for(dataset.header().type, type_); })),
      threads_(threads),
      target_(target) {}

Column ColumnBuilder::build(Bytes staged) const {
  return in_context([&] { return dataset_.name_in_messages(); },
                    [&] {
                      Column column = from_source(*staged_, type_, {staged.data(), staged_->size},
                                                  std::ssize(staged) / staged_->size);
                      if (target_) move_to_device(column, *target_, threads_);
                      return column;
                    });
}

Column ColumnBuilder::from_buffer(const Datatype& staged, const TypePtr& type,
                                  Buffer elements) const {
  const Index count = static_cast<Index>(elements.size()) / staged.size;
  if (is_leaf(*type)) return {.type = type, .count = count, .data = std::move(elements)};
  return from_source(staged, type, {elements.data(), staged.size}, count);
}

Column ColumnBuilder::from_source(const Datatype& staged, const TypePtr& type,
                                  const GatherSource& elements, Index count) const {
  const auto packed = [&] {
    Buffer buffer(count * staged.size);
    if (count > 0) gather(elements, {buffer.data(), staged.size}, count, staged.size);
    return buffer;
  };
  Column column{.type = type, .count = count};
  switch (type->type_class) {
    case TypeClass::compound:
      for (std::size_t i = 0; i < type->fields.size(); ++i) {
        const Datatype::Field& field = staged.fields[i];
        column.children.push_back(
            from_source(*field.type, type->fields[i].type,
                        count > 0 ? elements.from_byte(field.offset) : elements, count));
      }
      break;
    case TypeClass::array:
      column.children.push_back(from_buffer(*staged.base, type->base, packed()));
      break;
    case TypeClass::variable_string: fetch_strings(elements, column); break;
    case TypeClass::variable_list: fetch_lists(staged, elements, column); break;
    default: column.data = packed();
  }
  return column;
}

void ColumnBuilder::fetch_strings(const GatherSource& descriptors, Column& column) const {
  HeapItems items(file_, descriptors, 1, threads_, column);
  if (target_) column.on_device = stream_to_device(items, true, *target_, threads_);
  if (column.on_device) return;
  column.data = items.fetch_all();
  cut_at_nuls(column);
}

void ColumnBuilder::fetch_lists(const Datatype& stored, const GatherSource& descriptors,
                                Column& column) const {
  HeapItems items(file_, descriptors, stored.base->size, threads_, column);
  Column child{.type = column.type->base, .count = items.item_count()};
  if (target_ && is_leaf(*child.type) && *child.type == *stored.base) {
    child.on_device = stream_to_device(items, false, *target_, threads_);
  }
  if (!child.on_device) child = list_items(stored, column.type->base, items.fetch_all());
  column.children.push_back(std::move(child));
}

Column ColumnBuilder::list_items(const Datatype& stored, const TypePtr& type, Buffer items) const {
  const Datatype& from = *stored.base;
  const TypePtr staged = staged_type_for(stored.base, type);
  const Conversion conversion(from, *staged);
  const Index count = static_cast<Index>(items.size()) / from.size;
  if (count > 0 && !conversion.is_copy()) {
    Buffer converted(
        checked_multiply(count, staged->size, Cause::no_memory, "the size of the result"));
    conversion.apply({items.data(), from.size}, {converted.data(), staged->size}, count);
    items = std::move(converted);
  }
  return from_buffer(*staged, type, std::move(items));
}

// Returns the bytes that an element takes in a column. It may stop counting once that is more than
// `enough`.
std::uint64_t ColumnBuilder::measure(const Datatype& from, const Datatype& to, const Byte* element,
                                     std::uint64_t enough, GlobalHeap& heap) const {
  if (!to.has_variable_part()) return to.size;
  std::uint64_t nbytes = 0;
  if (to.type_class == TypeClass::compound) {
    for (const Datatype::Field& field : to.fields) {
      const Datatype::Field& source = from.field_named(field.name);
      nbytes += measure(*source.type, *field.type, element + source.offset, enough, heap);
    }
    return nbytes;
  }
  Block items{nullptr, {element, static_cast<std::size_t>(from.size)}, 0, "", {}};
  if (to.type_class != TypeClass::array) {
    const HeapDescriptor descriptor = HeapDescriptor::at(element, file_.widths());
    nbytes = sizeof(Index) + 1;  // These are for the offset and a validity bit.
    if (to.base == nullptr || !to.base->has_variable_part() || descriptor.length == 0) {
      return nbytes +
             std::min<std::uint64_t>(
                 enough, descriptor.length *
                             (to.base != nullptr ? static_cast<std::uint64_t>(to.base->size) : 1));
    }
    items = heap.object(descriptor.id, "variable-length data");
    descriptor.check(items.bytes, from.base->size);
  }
  for (std::size_t at = 0; at < items.bytes.size() && nbytes <= enough; at += from.base->size) {
    nbytes += measure(*from.base, *to.base, &items.bytes[at], enough - nbytes, heap);
  }
  return nbytes;
}

Index ColumnBuilder::count_fitting(Bytes staged, std::uint64_t max_nbytes) const {
  return in_context(
      [&] { return dataset_.name_in_messages(); },
      [&] {
        GlobalHeap heap(file_);
        Index count = 0;
        for (std::uint64_t nbytes = 0; count * staged_->size < std::ssize(staged); ++count) {
          nbytes += measure(*staged_, *type_, &staged[count * staged_->size], max_nbytes, heap);
          if (nbytes > max_nbytes) break;
        }
        return std::max<Index>(count, 1);
      });
}

namespace {

// Reads each source's share as a column, and then puts their rows in order.
Column read_values_of_sources(const Dataset& dataset, const TypePtr& type, const Space& file_space,
                              const ReadOptions& options) {
  const Index count =
      in_context([&] { return dataset.name_in_messages(); },
                 [&] { return count_selected(file_space, dataset.header().extent); });
  if (count > kMaxBlockRows) {
    fail(Cause::limit, "{}: one read can take {} of its elements, and not {}; use batches",
         dataset.name_in_messages(), kMaxBlockRows, count);
  }
  std::deque<Column> columns;
  std::vector<TakeSource> sources;
  std::vector<RowAddress> rows(count);
  const std::uint64_t total = count * type->size;
  std::uint64_t done = 0;
  ReadOptions for_share = options;
  if (options.progress) {
    for_share.progress = [&](std::uint64_t, std::uint64_t) {
      return options.progress(done, total);
    };
  }
  const auto read_share = [&](SourceShare& share) {
    if (!options.may_use_libhdf5 && share.dataset->needs_fallback()) fail_cancelled();
    share.excerpt.break_up_boxes();
    const std::span<const Index> offsets = share.excerpt.point_offsets();
    Space points(share.dataset->header().extent);
    points.select(Points{{offsets.begin(), offsets.end()}});
    for (std::uint32_t row = 0; const Index ordinal : share.excerpt.point_ordinals()) {
      rows[ordinal] = {static_cast<std::uint32_t>(sources.size()), row++};
    }
    sources.push_back(
        {&columns.emplace_back(read_values(*share.dataset, type, points, for_share))});
    done += offsets.size() * type->size;
  };
  for_each_wave(dataset, Excerpt(file_space), options.threads,
                [&](std::span<SourceShare> shares) { std::ranges::for_each(shares, read_share); });
  if (options.progress) options.progress(total, total);
  return take(type, sources, rows);
}

}  // namespace

Column read_values(const Dataset& dataset, const TypePtr& memory_type, const Space& file_space,
                   const ReadOptions& options, const std::optional<DeviceTarget>& target) {
  if (target && is_leaf(*memory_type)) {
    return column_on_device(
        memory_type, file_space.selected_count(), target->device,
        read_dense_to_device(dataset, *memory_type, file_space, options, *target));
  }
  if (target) check_device_number(target->device);
  const ColumnBuilder builder(dataset, memory_type, options.threads, target);
  if (has_scattered_heaps(dataset, *memory_type)) {
    Column column = read_values_of_sources(dataset, memory_type, file_space, options);
    if (target) move_to_device(column, *target, options.threads);
    return column;
  }
  Buffer staged;
  read_dense(dataset, builder.staged_type(), file_space, options, staged);
  if (!is_leaf(*memory_type)) return builder.build(staged.bytes());
  return {.type = memory_type, .count = file_space.selected_count(), .data = std::move(staged)};
}

}  // namespace slab
