#include "values/take.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "select/pattern.hpp"

namespace slab {
namespace {

// Consecutive rows of one source: the items of a list or an array.
struct RowRange {
  std::size_t source;
  Interval rows;
};

// With these two overloads, one template serves both a RowRange and a RowAddress.
RowRange range_of(const RowRange& range, std::span<const TakeSource> /*sources*/) {
  return range;
}
RowRange range_of(RowAddress address, std::span<const TakeSource> sources) {
  const Index row = sources[address.source].is_repeated ? 0 : address.row;
  return {address.source, {row, row + 1}};
}

bool is_set(const Byte* mask, Index bit) {
  return (mask[bit / 8] >> (bit % 8) & 1U) != 0;
}

Buffer full_mask(Index count) {
  Buffer mask(ceil_div(count, 8));
  std::ranges::fill(mask.bytes(), 0xff);
  if (count % 8 != 0) mask.bytes().back() = static_cast<Byte>((1U << (count % 8)) - 1);
  return mask;
}

void make_null(Column& column, Index row) {
  if (column.null_count == 0) column.validity = full_mask(column.count);
  if (!is_set(column.validity.data(), row)) return;
  column.validity.data()[row / 8] ^= static_cast<Byte>(1U << (row % 8));
  ++column.null_count;
}

std::vector<TakeSource> children_of(std::span<const TakeSource> sources, std::size_t child) {
  std::vector<TakeSource> children;
  for (const TakeSource& source : sources) {
    children.push_back({&source.column->children[child], source.is_repeated});
  }
  return children;
}

// Most rows go through this loop. If `Size` is 0, the elements have `size` bytes.
template <std::size_t Size>
void take_elements(std::span<const TakeSource> sources, std::span<const RowAddress> rows,
                   std::size_t size, Byte* out) {
  if constexpr (Size != 0) size = Size;
  std::vector<std::pair<const Byte*, std::size_t>> starts_and_steps;
  for (const TakeSource& source : sources) {
    starts_and_steps.emplace_back(source.column->data.data(), source.is_repeated ? 0 : size);
  }
  const auto* const places = starts_and_steps.data();
  for (const RowAddress address : rows) {
    const auto [start, step] = places[address.source];
    std::memcpy(out, start + address.row * step, size);
    out += size;
  }
}

void take_data(std::span<const TakeSource> sources, std::span<const RowAddress> rows,
               std::size_t size, Byte* out) {
  switch (size) {
    case 1: return take_elements<1>(sources, rows, size, out);
    case 2: return take_elements<2>(sources, rows, size, out);
    case 4: return take_elements<4>(sources, rows, size, out);
    case 8: return take_elements<8>(sources, rows, size, out);
    default: return take_elements<0>(sources, rows, size, out);
  }
}

void take_data(std::span<const TakeSource> sources, std::span<const RowRange> ranges,
               std::size_t size, Byte* out) {
  for (const auto& [source, rows] : ranges) {
    out = std::copy_n(sources[source].column->data.data() + rows.begin * size, rows.size() * size,
                      out);
  }
}

// Sets the column's offsets and validity, and returns the items of its strings or lists.
std::vector<RowRange> take_offsets(std::span<const TakeSource> sources,
                                   std::vector<RowRange> ranges, Column& column) {
  column.offsets.reset((column.count + 1) * sizeof(Index));
  const std::span<Index> offsets = column.offset_span();
  offsets[0] = 0;
  for (Index done = 0; auto& [source, rows] : ranges) {
    const Column& from = *sources[source].column;
    const std::span<const Index> own = from.offset_span();
    for (Index row = rows.begin; row < rows.end; ++row, ++done) {
      offsets[done + 1] = offsets[done] + own[row + 1] - own[row];
      if (from.null_count > 0 && !is_set(from.validity.data(), row)) make_null(column, done);
    }
    rows = {own[rows.begin], own[rows.end]};
  }
  return ranges;
}

template <class Rows>
Column take_rows(const TypePtr& of_type, std::span<const TakeSource> sources,
                 std::span<const Rows> rows, Index count) {
  Column column{.type = of_type, .count = count};
  const Datatype& type = *column.type;
  if (is_leaf(type)) {
    take_data(sources, rows, type.size, column.data.reset(count * type.size).data());
    return column;
  }
  if (type.type_class == TypeClass::compound) {
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      column.children.push_back(
          take_rows(type.fields[i].type, children_of(sources, i), rows, count));
    }
    return column;
  }

  std::vector<RowRange> items;
  items.reserve(rows.size());
  for (const Rows& each : rows) items.push_back(range_of(each, sources));
  Index item_count = 0;
  if (type.type_class == TypeClass::array) {
    const Index length = element_count(type.array_shape);
    for (RowRange& range : items) range.rows = {range.rows.begin * length, range.rows.end * length};
    item_count = count * length;
  } else {
    items = take_offsets(sources, std::move(items), column);
    item_count = column.offset_span().back();
  }
  if (type.type_class == TypeClass::variable_string) {
    take_data(sources, items, 1, column.data.reset(item_count).data());
  } else {
    column.children.push_back(
        take_rows<RowRange>(type.base, children_of(sources, 0), items, item_count));
  }
  return column;
}

}  // namespace

Column take(const TypePtr& type, std::span<const TakeSource> sources,
            std::span<const RowAddress> rows) {
  return take_rows(type, sources, rows, std::ssize(rows));
}

void apply_mask(Bytes mask, Column& column) {
  for (Index row = 0; row < column.count; ++row) {
    if (!is_set(mask.data(), row)) make_null(column, row);
  }
}

}  // namespace slab
