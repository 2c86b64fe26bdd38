#include "query/merge/values_as_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "query/numbers.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

std::string number_as_text(const Datatype& type, Bytes element, bool is_exact) {
  const TypePtr comparable = comparable_type(type);
  Buffer number(comparable->size);
  Conversion(type, *comparable).apply({element.data(), 0}, {number.data(), 0}, 1);
  return with_scalar_type(scalar_of(*comparable), [&]<class T>(T /*zero*/) -> std::string {
    const auto value = load<T>(number.data()) + T{0};  // That makes 0 of -0.
    if (std::isnan(value)) return "nan";
    return is_exact ? fmt::format("{:a}", static_cast<ExactNumber>(value)) : fmt::to_string(value);
  });
}

std::string rows_as_text(const Column& column, Interval rows, bool is_exact);

std::string row_as_text(const Column& column, Index row, bool is_exact) {
  const Datatype& type = *column.type;
  if (type.is_string()) return quote(text_at(column, row));
  if (type.type_class == TypeClass::compound) {
    std::vector<std::string> fields;
    fields.reserve(type.fields.size());
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      fields.push_back(quote(type.fields[i].name) + ": " +
                       row_as_text(column.children[i], row, is_exact));
    }
    return fmt::format("({})", fmt::join(fields, ", "));
  }
  if (type.type_class == TypeClass::array) {
    const Index length = element_count(type.array_shape);
    return rows_as_text(column.children[0], {row * length, (row + 1) * length}, is_exact);
  }
  if (type.type_class == TypeClass::variable_list) {
    const std::span<const Index> offsets = column.offset_span();
    return rows_as_text(column.children[0], {offsets[row], offsets[row + 1]}, is_exact);
  }
  const Bytes element = column.data.bytes().subspan(row * type.size, type.size);
  for (const Datatype::Enumerator& each : type.enumerators) {
    if (std::ranges::equal(each.value, element)) return quote(each.name);
  }
  if (comparable_type(type) != nullptr) return number_as_text(type, element, is_exact);
  return fmt::format("{} {:02x}", to_text(type), fmt::join(element, ""));
}

// One value is the same as a list of one.
std::string rows_as_text(const Column& column, Interval rows, bool is_exact) {
  if (rows.size() == 1) return row_as_text(column, rows.begin, is_exact);
  std::string text = "[";
  for (Index row = rows.begin; row < rows.end; ++row) {
    text += (row > rows.begin ? ", " : "") + row_as_text(column, row, is_exact);
  }
  return text + "]";
}

}  // namespace

ValuesAsText::ValuesAsText(const Column& values)
    : exact(rows_as_text(values, {0, values.count}, true)),
      shortest(rows_as_text(values, {0, values.count}, false)) {}

}  // namespace slab
