#include "dropin/types.hpp"

#include <algorithm>
#include <vector>

#include "format/container.hpp"
#include "format/dataset/datatype_message.hpp"

namespace slab::hdf5 {
namespace {

bool numbers_convert_alike(const NumberFormat& from, const NumberFormat& to) {
  if (scalar_of(to) == Scalar::other) return false;
  if (!from.is_float()) return from.size <= 8;
  // Out of an integer's range, libhdf5's result depends on its version. Its software rounds a float
  // in a way that depends on the neighbours.
  const bool is_by_processor = from.order == ByteOrder::little && to.order == ByteOrder::little;
  return to.is_float() && scalar_of(from) != Scalar::other &&
         (is_by_processor || from.size <= to.size);
}

bool values_convert_alike(const Datatype& from, const Datatype& to) {
  const auto is_number = [](const Datatype& type) {
    return type.type_class == TypeClass::integer || type.type_class == TypeClass::floating;
  };
  if (from == to) return is_self_contained(to);
  return is_number(from) && is_number(to) && numbers_convert_alike(from.number, to.number);
}

bool fields_convert_alike(const Datatype& from, const Datatype& to) {
  Index covered_nbytes = 0;
  bool all_stay_in_place = true;
  for (const Datatype::Field& field : to.fields) {
    const Datatype::Field* source = from.find_field(field.name);
    if (source == nullptr || !values_convert_alike(*source->type, *field.type)) return false;
    covered_nbytes += field.type->size;
    all_stay_in_place = all_stay_in_place && *source == field;
  }
  // Then libhdf5 may copy the fields as one run, along with what lies between them.
  return !all_stay_in_place || covered_nbytes == to.size;
}

}  // namespace

TypePtr import_type(const Api& api, Hid type) {
  constexpr std::size_t kPrefixNbytes = 2;  // The rest is a datatype message, as in a file.
  std::size_t nbytes = 0;
  api.encode_type.checked(type, nullptr, &nbytes);
  std::vector<Byte> encoded(std::max(nbytes, kPrefixNbytes));
  api.encode_type.checked(type, encoded.data(), &nbytes);
  return parse_datatype(
      {nullptr, Bytes(encoded).subspan(kPrefixNbytes), kNoAddress, "memory type", Widths()},
      Limits().nesting);
}

bool is_self_contained(const Datatype& type) {
  return !type.has_variable_part() && type.type_class != TypeClass::reference &&
         (type.base == nullptr || is_self_contained(*type.base)) &&
         std::ranges::all_of(type.fields,
                             [](const auto& field) { return is_self_contained(*field.type); });
}

bool converts_alike(const Datatype& from, const Datatype& to) {
  return values_convert_alike(from, to) ||
         (from.type_class == TypeClass::compound && to.type_class == TypeClass::compound &&
          fields_convert_alike(from, to));
}

}  // namespace slab::hdf5
