// A datatype says what the bytes of an element mean, in a file or in memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "select/shape.hpp"
#include "types/conversion_step.hpp"

namespace slab {

// The values are those of h5slab_type_class.
enum class TypeClass : std::uint8_t {
  integer = 1,
  floating,
  complex,
  bitfield,
  enumeration,
  time,
  string,
  opaque,
  reference,
  array,
  compound,
  variable_string,
  variable_list,
};

enum class ReferenceKind : std::uint8_t { object, region, general };

// This is the size of a variable-length value's descriptor in a file with 8-byte addresses. In a
// memory type those bytes only take up room.
inline constexpr Index kVariableNbytes = 16;

struct Datatype;
using TypePtr = std::shared_ptr<const Datatype>;

// A Datatype never changes once it is shared. Each class uses the members marked for it; the rest
// keep their defaults.
struct Datatype {
  struct Field {
    std::string name;
    Index offset;
    TypePtr type;

    bool operator==(const Field& other) const;
  };
  struct Enumerator {
    std::string name;
    std::vector<Byte> value;  // It is an element of the base type.

    bool operator==(const Enumerator&) const = default;
  };

  TypeClass type_class;
  Index size;

  NumberFormat number{};                  // integer, floating, bitfield, time
  TypePtr base{};                         // complex, enumeration, array, variable_list
  std::vector<Field> fields{};            // compound; they lie within `size` and do not overlap
  std::vector<Enumerator> enumerators{};  // enumeration
  std::vector<Index> array_shape{};       // array
  std::string tag{};                      // opaque
  StringPadding padding{};                // string, variable_string
  bool is_utf8 = false;                   // string, variable_string
  ReferenceKind reference{};              // reference

  // Two types are equal if the same bytes mean the same in both. The order in which fields and
  // enumerators are listed is ignored.
  bool operator==(const Datatype& other) const;

  // Compares all but the base, the fields and the enumerators.
  [[nodiscard]] bool has_properties_of(const Datatype& other) const {
    return type_class == other.type_class && size == other.size && number == other.number &&
           array_shape == other.array_shape && tag == other.tag && padding == other.padding &&
           is_utf8 == other.is_utf8 && reference == other.reference;
  }

  // Returns whether it holds, at any depth, a part whose bytes are kept outside the element.
  [[nodiscard]] bool has_variable_part() const {
    return type_class == TypeClass::variable_string || type_class == TypeClass::variable_list ||
           (base != nullptr && base->has_variable_part()) ||
           std::ranges::any_of(fields, [](const Field& f) { return f.type->has_variable_part(); });
  }

  // Returns whether it holds a reference at any depth.
  [[nodiscard]] bool has_references() const;

  [[nodiscard]] bool is_string() const {
    return type_class == TypeClass::string || type_class == TypeClass::variable_string;
  }

  // Returns null if there is no such field.
  [[nodiscard]] const Field* find_field(std::string_view name) const;

  // Fails as "not found" if there is no such field.
  [[nodiscard]] const Field& field_named(std::string_view name) const;
};

// Returns whether the types are equal, and list their fields and enumerators in the same order.
inline bool are_identical(const Datatype& a, const Datatype& b) {
  const auto are_same = [](const Datatype::Field& x, const Datatype::Field& y) {
    return x.offset == y.offset && x.name == y.name && are_identical(*x.type, *y.type);
  };
  return &a == &b ||
         (a.has_properties_of(b) && (a.base == nullptr || are_identical(*a.base, *b.base)) &&
          a.enumerators == b.enumerators && std::ranges::equal(a.fields, b.fields, are_same));
}

TypePtr make_number_type(const NumberFormat& format);
TypePtr make_complex_type(TypePtr part);

// These fail with `cause` if the parts do not add up.
TypePtr make_array_type(TypePtr base, std::vector<Index> shape, Cause cause);
TypePtr make_compound_type(Index size, std::vector<Datatype::Field> fields, Cause cause);

// Gives the fields the offsets that they would have in a C struct.
TypePtr make_aligned_compound_type(std::vector<Datatype::Field> fields, Cause cause);

// Returns text such as "float32", "int16 (big-endian)" or "compound of 3 fields".
std::string to_text(const Datatype& type);

}  // namespace slab
