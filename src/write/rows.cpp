#include "write/rows.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

struct ListPointer {  // hvl_t
  std::size_t count;
  const void* items;
};

// Returns `stored`, with only the fields that `given` has, and in their order.
TypePtr parts_given(const Datatype& given, const TypePtr& stored) {
  const bool are_alike =
      given.type_class == stored->type_class && given.array_shape == stored->array_shape;
  if (are_alike && given.type_class == TypeClass::compound) {
    std::vector<Datatype::Field> fields = given.fields;
    for (Datatype::Field& field : fields) {
      field.type = parts_given(*field.type, stored->field_named(field.name).type);
    }
    return make_aligned_compound_type(std::move(fields), Cause::limit);
  }
  if (are_alike && given.type_class == TypeClass::array) {
    return make_array_type(parts_given(*given.base, stored->base), given.array_shape, Cause::limit);
  }
  if (are_alike && given.type_class == TypeClass::variable_list) {
    Datatype list = *stored;
    list.base = parts_given(*given.base, stored->base);
    return std::make_shared<Datatype>(std::move(list));
  }
  if (are_alike && given.type_class == TypeClass::variable_string) return stored;
  if (given.has_variable_part() || stored->has_variable_part()) {
    fail(Cause::bad_argument, "there is no conversion from {} to {}", to_text(given),
         to_text(*stored));
  }
  const Conversion possible(given, *stored);
  return stored;
}

}  // namespace

void require_no_nul(Bytes text, Index number) {
  if (as_text(text).find('\0') != std::string_view::npos) {
    fail(Cause::bad_argument, "string {} holds a NUL, at which HDF5 would cut it", number);
  }
}

TypePtr with_pointers(const TypePtr& type) {
  if (!type->has_variable_part()) return type;
  if (type->type_class == TypeClass::array) {
    return make_array_type(with_pointers(type->base), type->array_shape, Cause::limit);
  }
  Datatype result = *type;
  for (Datatype::Field& field : result.fields) field.type = with_pointers(field.type);
  if (type->type_class == TypeClass::compound) {
    return make_aligned_compound_type(std::move(result.fields), Cause::limit);
  }
  result.size = type->base != nullptr ? sizeof(ListPointer) : sizeof(char*);
  if (type->base != nullptr) result.base = with_pointers(type->base);
  return std::make_shared<Datatype>(std::move(result));
}

TypePtr type_of_whole_rows(const TypePtr& stored) {
  return with_pointers(parts_given(*stored, stored));
}

Rows::Rows(const Datatype& given, const TypePtr& stored, Index count)
    : type_(with_pointers(parts_given(given, stored))),
      count_(count),
      top_(allocate(saturating_multiply(count_, type_->size))) {}

Rows::Rows(const Column& column, const TypePtr& stored) : Rows(*column.type, stored, column.count) {
  put(column, *type_, {top_, type_->size});
}

Rows::Rows(const Elements& elements, const TypePtr& stored)
    : Rows(elements.type, stored, elements.count) {
  if (count_ > 0) {
    Conversion(elements.type, *type_, Conversion::Purpose::store)
        .apply({elements.data, elements.type.size}, {top_, type_->size}, count_);
  }
}

std::size_t Rows::nbytes() const {
  std::size_t total = 0;
  for (const Buffer& buffer : memory_) total += buffer.size();
  return total;
}

Byte* Rows::allocate(std::size_t nbytes) {
  Buffer& buffer = memory_.emplace_back(nbytes);
  std::ranges::fill(buffer.bytes(), 0);
  return buffer.data();
}

void Rows::put(const Column& column, const Datatype& type, const GatherTarget& target) {
  if (column.count == 0) return;
  if (type.type_class == TypeClass::variable_string) return put_strings(column, target);
  if (column.children.empty()) {
    return Conversion(*column.type, type, Conversion::Purpose::store)
        .apply({column.data.data(), column.type->size}, target, column.count);
  }
  if (column.type->type_class != type.type_class) {
    fail(Cause::bad_argument, "values of {} cannot be converted to {}", to_text(*column.type),
         to_text(type));
  }
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    put(column.children[i], *type.fields[i].type, target.from_byte(type.fields[i].offset));
  }
  if (type.base == nullptr) return;

  const Index step = type.base->size;
  Byte* const items = allocate(saturating_multiply(column.children[0].count, step));
  put(column.children[0], *type.base, {items, step});
  if (type.type_class == TypeClass::array) {
    return gather({items, type.size}, target, column.count, type.size);
  }
  const std::span<const Index> offsets = column.offset_span();
  for (Index i = 0; i < column.count; ++i) {
    const auto count = static_cast<std::size_t>(offsets[i + 1] - offsets[i]);
    store(target.element(i), ListPointer{count, count > 0 ? items + offsets[i] * step : nullptr});
  }
}

void Rows::put_strings(const Column& column, const GatherTarget& target) {
  const std::span<const Index> offsets = column.offset_span();
  Byte* next = allocate(offsets.back() + column.count);
  for (Index i = 0; i < column.count; ++i) {
    if (column.null_count > 0 && (column.validity.data()[i / 8] >> (i % 8) & 1U) == 0) continue;
    const Bytes text = column.data.bytes().subspan(offsets[i], offsets[i + 1] - offsets[i]);
    require_no_nul(text, i);
    store(target.element(i), next);
    next = std::ranges::copy(text, next).out + 1;
  }
}

}  // namespace slab
