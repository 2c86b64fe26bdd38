#include "values/column.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

Buffer copy_of(Bytes bytes) {
  Buffer copy(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

void require_count(std::uint64_t found, std::uint64_t expected, const char* what) {
  if (found != expected) {
    fail(Cause::bad_argument, "expected {} {}, found {}", expected, what, found);
  }
}

// Returns how many items the elements hold in all.
Index checked_end(std::span<const Index> offsets) {
  if (offsets[0] != 0 || !std::ranges::is_sorted(offsets)) {
    fail(Cause::bad_argument, "the offsets must start at 0, and never fall");
  }
  return offsets.back();
}

void check_child(const Column& child, const Datatype& type, Index count) {
  if (*child.type != type) {
    fail(Cause::bad_argument, "expected a child of {}, found {}", to_text(type),
         to_text(*child.type));
  }
  require_count(child.count, count, "elements in a child");
}

}  // namespace

std::uint64_t Column::nbytes() const {
  const ColumnBuffers own = buffers();
  std::uint64_t sum = own.data.size() + own.offsets.size() + own.validity.size();
  for (const Column& child : children) sum += child.nbytes();
  return sum;
}

Column Column::copy() const {
  Column result{
      type,      count, copy_of(data.bytes()), copy_of(offsets.bytes()), copy_of(validity.bytes()),
      null_count};
  for (const Column& child : children) result.children.push_back(child.copy());
  return result;
}

Column make_column(const ColumnParts& parts) {
  const Datatype& type = *parts.type;
  const bool is_string = type.type_class == TypeClass::variable_string;
  const bool is_list = type.type_class == TypeClass::variable_list;
  const bool has_items = is_list || type.type_class == TypeClass::array;
  require_count(parts.children.size(), has_items ? 1 : type.fields.size(), "children");

  Column column{.type = parts.type, .count = parts.count};
  Index items =
      checked_multiply(parts.count, has_items && !is_list ? type.size / type.base->size : 1,
                       Cause::limit, "the number of items");
  if (is_string || is_list) {
    if (parts.offsets == nullptr) {
      fail(Cause::bad_argument, "values of {} need offsets", to_text(type));
    }
    items = checked_end({parts.offsets, static_cast<std::size_t>(parts.count) + 1});
    column.offsets =
        copy_of({reinterpret_cast<const Byte*>(parts.offsets), (parts.count + 1) * sizeof(Index)});
  }
  for (const Column* child : parts.children) {
    check_child(*child, has_items ? *type.base : *type.fields[column.children.size()].type, items);
    column.children.push_back(child->copy());
  }
  if (parts.children.empty()) {
    require_count(parts.data.size(), saturating_multiply(items, is_string ? 1 : type.size),
                  "bytes of data");
    column.data = copy_of(parts.data);
  }
  for (Index i = 0; parts.validity != nullptr && i < parts.count; ++i) {
    column.null_count += ~parts.validity[i / 8] >> (i % 8) & 1;
  }
  if (column.null_count > 0 && !is_string) {
    fail(Cause::bad_argument, "only a variable-length string can be null");
  }
  if (column.null_count > 0) {
    column.validity = copy_of({parts.validity, static_cast<std::size_t>(ceil_div(parts.count, 8))});
  }
  return column;
}

bool is_leaf(const Datatype& type) {
  return type.type_class != TypeClass::compound && type.type_class != TypeClass::array &&
         !type.has_variable_part();
}

std::string_view text_at(const Column& column, Index row) {
  const Datatype& type = *column.type;
  const std::string_view all = as_text(column.data.bytes());
  if (type.type_class == TypeClass::variable_string) {
    const std::span<const Index> offsets = column.offset_span();
    return all.substr(offsets[row], offsets[row + 1] - offsets[row]);
  }
  const std::string_view text = all.substr(row * type.size, type.size);
  if (type.padding == StringPadding::null_terminated) return text.substr(0, text.find('\0'));
  return text.substr(
      0, text.find_last_not_of(type.padding == StringPadding::space_padded ? ' ' : '\0') + 1);
}

bool is_utf8(Bytes text) {
  for (std::size_t i = 0; i < text.size();) {
    const int length = std::countl_one(text[i]);
    std::uint32_t code = text[i++] & (0x7fU >> length);
    if (length == 0) continue;
    if (length == 1 || length > 4 || text.size() - i < length - 1U) return false;
    for (int k = 1; k < length; ++k) {
      if (text[i] >> 6 != 2) return false;
      code = code << 6 | (text[i++] & 0x3fU);
    }
    constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
    if (code < kLeast[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
      return false;
    }
  }
  return true;
}

bool are_all_utf8(Bytes strings, std::span<const Index> offsets) {
  Byte all_bits = 0;
  for (const Byte byte : strings) all_bits |= byte;
  for (std::size_t i = 1; all_bits >= 0x80 && i < offsets.size(); ++i) {
    if (!is_utf8(strings.subspan(offsets[i - 1] - offsets[0], offsets[i] - offsets[i - 1]))) {
      return false;
    }
  }
  return true;
}

bool Column::is_all_utf8() const {
  return on_device ? on_device->is_utf8 : are_all_utf8(data.bytes(), offset_span());
}

}  // namespace slab
