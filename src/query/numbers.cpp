#include "query/numbers.hpp"

#include <algorithm>

#include "types/native_type.hpp"

namespace slab {

TypePtr comparable_type(const Datatype& type) {
  switch (type.type_class) {
    case TypeClass::enumeration: return comparable_type(*type.base);
    case TypeClass::floating:
      if (type.size > 8) return nullptr;
      return make_number_type(type.size > 4 ? kFloat64 : kFloat32);
    case TypeClass::integer:
    case TypeClass::bitfield:
      return type.number.precision <= 64 ? native_type(make_number_type(type.number)) : nullptr;
    default: return nullptr;
  }
}

bool is_boolean_enum(const Datatype& type) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(type.enumerators, name, &Datatype::Enumerator::name) > 0;
  };
  return type.enumerators.size() == 2 && has("FALSE") && has("TRUE");
}

Scalar scalar_of(const Datatype& comparable) {
  NumberFormat format = comparable.number;
  if (format.kind == NumberFormat::Kind::bitfield) {
    format.kind = NumberFormat::Kind::unsigned_integer;
  }
  return scalar_of(format);
}

}  // namespace slab
