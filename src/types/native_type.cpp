#include "types/native_type.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

NumberFormat native_format(const NumberFormat& format) {
  if (format.is_float()) {
    if (format.little_endian() == kBfloat16) return kBfloat16;
    if (format.size <= 2) return kFloat16;
    if (format.size <= 4) return kFloat32;
    return format.size <= 8 ? kFloat64 : kLongDouble;
  }
  const unsigned size = std::bit_ceil(ceil_div<unsigned>(format.precision, 8));
  return NumberFormat::integer(format.kind, static_cast<int>(std::min(size, 8U)));
}

TypePtr enumeration_over(const TypePtr& base, Datatype type) {
  const Conversion conversion(*type.base, *base);
  for (auto& enumerator : type.enumerators) {
    std::vector<Byte> value(base->size);
    conversion.apply({enumerator.value.data(), 0}, {value.data(), 0}, 1);
    enumerator.value = std::move(value);
  }
  type.base = base;
  type.size = base->size;
  return std::make_shared<Datatype>(std::move(type));
}

TypePtr native_compound(const Datatype& type) {
  std::vector<Datatype::Field> fields = type.fields;
  for (auto& field : fields) field.type = native_type(field.type);
  return make_aligned_compound_type(std::move(fields), Cause::limit);
}

}  // namespace

TypePtr native_type(const TypePtr& type) {
  switch (type->type_class) {
    case TypeClass::integer:
    case TypeClass::floating:
    case TypeClass::bitfield: return make_number_type(native_format(type->number));
    case TypeClass::complex: return make_complex_type(native_type(type->base));
    case TypeClass::enumeration: return enumeration_over(native_type(type->base), *type);
    case TypeClass::compound: return native_compound(*type);
    case TypeClass::array:
      return make_array_type(native_type(type->base), type->array_shape, Cause::limit);
    case TypeClass::variable_list: {
      auto list = std::make_shared<Datatype>(*type);
      list->base = native_type(type->base);
      return list;
    }
    default: return type;
  }
}

TypePtr with_byte_order(const Datatype& type, ByteOrder order) {
  if (type.type_class == TypeClass::enumeration) {
    return enumeration_over(with_byte_order(*type.base, order), type);
  }
  auto result = std::make_shared<Datatype>(type);
  if (type.number.size > 0) result->number.order = order;
  if (type.base != nullptr) result->base = with_byte_order(*type.base, order);
  for (auto& field : result->fields) field.type = with_byte_order(*field.type, order);
  return result;
}

}  // namespace slab
