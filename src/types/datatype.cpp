#include "types/datatype.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

// The format stores a type's size in 32 bits.
constexpr Index kMaxTypeSize = std::numeric_limits<std::uint32_t>::max();

template <class Named>
std::vector<const Named*> sorted_by_name(const std::vector<Named>& items) {
  std::vector<const Named*> sorted;
  sorted.reserve(items.size());
  for (const Named& item : items) sorted.push_back(&item);
  std::ranges::sort(sorted, {}, &Named::name);
  return sorted;
}

template <class Named>
bool same_in_any_order(const std::vector<Named>& a, const std::vector<Named>& b) {
  if (a.size() != b.size()) return false;
  return a == b || std::ranges::equal(sorted_by_name(a), sorted_by_name(b),
                                      [](const Named* x, const Named* y) { return *x == *y; });
}

Index alignment_of(const Datatype& type) {
  if (type.type_class == TypeClass::variable_string ||
      type.type_class == TypeClass::variable_list || type.type_class == TypeClass::reference) {
    return 8;
  }
  if (type.base != nullptr) return alignment_of(*type.base);
  Index alignment = std::max<Index>(type.number.size, 1);
  for (const auto& field : type.fields) alignment = std::max(alignment, alignment_of(*field.type));
  return alignment;
}

std::string number_text(const NumberFormat& format) {
  constexpr std::array kNames{"uint", "int", "bitfield", "float"};
  const bool is_bfloat = format.little_endian() == kBfloat16;
  std::string text = fmt::format(
      "{}{}", is_bfloat ? "bfloat" : kNames.at(static_cast<int>(format.kind)), format.precision);
  if (format.precision != 8 * format.size) text += fmt::format(" in {} bytes", format.size);
  if (format.order == ByteOrder::big && format.size > 1) text += " (big-endian)";
  if (format.order == ByteOrder::vax) text += " (VAX)";
  return text;
}

}  // namespace

bool Datatype::Field::operator==(const Field& other) const {
  return name == other.name && offset == other.offset && *type == *other.type;
}

bool Datatype::operator==(const Datatype& other) const {
  return has_properties_of(other) && (base == nullptr || *base == *other.base) &&
         same_in_any_order(fields, other.fields) &&
         same_in_any_order(enumerators, other.enumerators);
}

bool Datatype::has_references() const {
  return type_class == TypeClass::reference || (base != nullptr && base->has_references()) ||
         std::ranges::any_of(fields, [](const Field& f) { return f.type->has_references(); });
}

const Datatype::Field* Datatype::find_field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? &*found : nullptr;
}

const Datatype::Field& Datatype::field_named(std::string_view name) const {
  if (const Field* field = find_field(name)) return *field;
  fail(Cause::not_found, "there is no field named {}", quote(name));
}

TypePtr make_number_type(const NumberFormat& format) {
  TypeClass type_class = format.is_float() ? TypeClass::floating : TypeClass::integer;
  if (format.kind == NumberFormat::Kind::bitfield) type_class = TypeClass::bitfield;
  return std::make_shared<Datatype>(
      Datatype{.type_class = type_class, .size = format.size, .number = format});
}

TypePtr make_complex_type(TypePtr part) {
  const Index size = 2 * part->size;
  return std::make_shared<Datatype>(
      Datatype{.type_class = TypeClass::complex, .size = size, .base = std::move(part)});
}

TypePtr make_array_type(TypePtr base, std::vector<Index> shape, Cause cause) {
  Index size = base->size;
  for (const Index extent : shape) size = saturating_multiply(size, std::max<Index>(extent, 0));
  if (shape.empty() || shape.size() > kMaxRank || size == 0 || size > kMaxTypeSize) {
    fail(cause, "an array type needs 1 to {} axes and 1 to {} bytes, found the shape {} of {}",
         kMaxRank, kMaxTypeSize, to_text(shape), to_text(*base));
  }
  return std::make_shared<Datatype>(Datatype{.type_class = TypeClass::array,
                                             .size = size,
                                             .base = std::move(base),
                                             .array_shape = std::move(shape)});
}

TypePtr make_compound_type(Index size, std::vector<Datatype::Field> fields, Cause cause) {
  if (size < 1 || size > kMaxTypeSize) {
    fail(cause, "a compound type needs 1 to {} bytes, found {}", kMaxTypeSize, size);
  }
  std::vector<const Datatype::Field*> sorted = sorted_by_name(fields);
  const auto twice = std::ranges::adjacent_find(sorted, {}, &Datatype::Field::name);
  if (twice != sorted.end()) fail(cause, "two fields are named {}", quote((*twice)->name));
  std::ranges::sort(sorted, {}, &Datatype::Field::offset);
  Index free_from = 0;
  for (const Datatype::Field* field : sorted) {
    if (field->offset < free_from || field->offset > size - field->type->size) {
      fail(cause, "the field {} of {} bytes at offset {} overlaps another, or the end at {}",
           quote(field->name), field->type->size, field->offset, size);
    }
    free_from = field->offset + field->type->size;
  }
  return std::make_shared<Datatype>(
      Datatype{.type_class = TypeClass::compound, .size = size, .fields = std::move(fields)});
}

TypePtr make_aligned_compound_type(std::vector<Datatype::Field> fields, Cause cause) {
  Index size = 0;
  Index alignment = 1;
  for (auto& field : fields) {
    alignment = std::max(alignment, alignment_of(*field.type));
    field.offset = round_up(size, alignment_of(*field.type));
    size = field.offset + field.type->size;
  }
  return make_compound_type(round_up(size, alignment), std::move(fields), cause);
}

std::string to_text(const Datatype& type) {
  switch (type.type_class) {
    case TypeClass::complex: return "complex of " + to_text(*type.base);
    case TypeClass::enumeration: return "enum of " + to_text(*type.base);
    case TypeClass::time: return fmt::format("time of {} bytes", type.size);
    case TypeClass::string: return fmt::format("string of {} bytes", type.size);
    case TypeClass::opaque: return fmt::format("opaque {} of {} bytes", quote(type.tag), type.size);
    case TypeClass::reference: return "reference";
    case TypeClass::array:
      return "array " + to_text(type.array_shape) + " of " + to_text(*type.base);
    case TypeClass::compound: return fmt::format("compound of {} fields", type.fields.size());
    case TypeClass::variable_string: return "variable-length string";
    case TypeClass::variable_list: return "variable-length list of " + to_text(*type.base);
    default: return number_text(type.number);
  }
}

}  // namespace slab
