#include <array>

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "types/native_type.hpp"

using namespace slab;

namespace {

using Kind = NumberFormat::Kind;
using NativeTypes = std::array<h5slab_type, H5SLAB_COMPLEX128>;

// In the order of h5slab_native, from 1.
NativeTypes make_native_types() {
  NativeTypes types;
  auto* next = types.data();
  for (const int size : {1, 2, 4, 8}) {
    for (const Kind kind : {Kind::signed_integer, Kind::unsigned_integer}) {
      (next++)->type = make_number_type(NumberFormat::integer(kind, size));
    }
  }
  for (const NumberFormat& format : {kFloat16, kBfloat16, kFloat32, kFloat64, kLongDouble}) {
    (next++)->type = make_number_type(format);
  }
  for (const NumberFormat& format : {kFloat32, kFloat64}) {
    (next++)->type = make_complex_type(make_number_type(format));
  }
  return types;
}

// Never destroyed, since threads may still read during exit.
const NativeTypes& native_types() {
  static const auto* const kTypes = new NativeTypes(make_native_types());
  return *kTypes;
}

h5slab_native native_of(const Datatype& type) {
  const NativeTypes& types = native_types();
  const auto* found =
      std::ranges::find_if(types, [&](const h5slab_type& t) { return *t.type == type; });
  return static_cast<h5slab_native>(found == types.end() ? 0 : found - types.begin() + 1);
}

}  // namespace

const h5slab_type* h5slab_type_native(h5slab_native native) {
  const h5slab_type* type = nullptr;
  guarded([&] {
    const int number = number_of(native);
    if (number < 1 || number > H5SLAB_COMPLEX128) {
      fail(Cause::bad_argument, "there is no native type {}", number);
    }
    type = &native_types()[number - 1];
  });
  return type;
}

h5slab_status h5slab_type_copy(const h5slab_type* type, h5slab_type** copy) {
  return open_handle(copy, [&] { return *required(type, "the type"); });
}

h5slab_status h5slab_type_to_native(const h5slab_type* type, h5slab_type** native) {
  return open_handle(native, [&] { return native_type(required(type, "the type")->type); });
}

h5slab_status h5slab_type_get_info(const h5slab_type* type, h5slab_type_info* info) {
  return guarded([&] {
    const Datatype& datatype = *required(type, "the type")->type;
    const NumberFormat& number = datatype.number;
    h5slab_type_info result{};
    result.nbytes = datatype.size;
    result.description = type->description.get([&] { return to_text(datatype); }).c_str();
    result.type_class = static_cast<h5slab_type_class>(datatype.type_class);
    result.native = native_of(datatype);
    result.byte_order = static_cast<h5slab_byte_order>(number.order);
    result.is_signed = number.kind == Kind::signed_integer || number.is_float();
    result.precision = number.precision;
    result.bit_offset = number.bit_offset;
    result.sign_bit = number.sign_bit;
    result.exponent_offset = number.exponent_offset;
    result.exponent_bits = number.exponent_bits;
    result.mantissa_offset = number.mantissa_offset;
    result.mantissa_bits = number.mantissa_bits;
    result.exponent_bias = number.exponent_bias;
    result.padding = static_cast<h5slab_padding>(datatype.padding);
    result.is_utf8 = datatype.is_utf8;
    result.reference_kind = static_cast<h5slab_reference_kind>(datatype.reference);
    result.has_variable_part = datatype.has_variable_part();
    result.array_rank = static_cast<int>(datatype.array_shape.size());
    std::ranges::copy(datatype.array_shape, result.array_shape);
    result.member_count = datatype.fields.size() + datatype.enumerators.size();
    result.tag = datatype.tag.c_str();
    result.committed_address = type->committed_address != kNoAddress ? type->committed_address : 0;
    result.has_implied_one = number.is_float() && number.implied_one;
    export_struct(result, info, "the type info");
  });
}

h5slab_status h5slab_type_get_member(const h5slab_type* type, size_t i, h5slab_member* member) {
  return guarded([&] {
    const Datatype& datatype = *required(type, "the type")->type;
    required(member, "the member");
    if (datatype.type_class == TypeClass::enumeration) {
      const Datatype::Enumerator& enumerator = item_at(datatype.enumerators, i, "names");
      *member = {enumerator.name.c_str(), nullptr, 0, enumerator.value.data()};
      return;
    }
    const Datatype::Field& field = item_at(datatype.fields, i, "fields");
    const std::vector<h5slab_type>& handles = type->field_types.get([&] {
      std::vector<h5slab_type> made;
      made.reserve(datatype.fields.size());
      for (const Datatype::Field& each : datatype.fields) made.push_back({each.type});
      return made;
    });
    *member = {field.name.c_str(), &handles[i], static_cast<std::size_t>(field.offset), nullptr};
  });
}

h5slab_status h5slab_type_base(const h5slab_type* type, h5slab_type** base) {
  return open_handle(base, [&] {
    const Datatype& datatype = *required(type, "the type")->type;
    if (datatype.base == nullptr) {
      fail(Cause::bad_argument, "{} has no base type", to_text(datatype));
    }
    return datatype.base;
  });
}

int h5slab_type_equal(const h5slab_type* a, const h5slab_type* b) {
  bool is_equal = false;
  guarded([&] {
    is_equal = *required(a, "the first type")->type == *required(b, "the second type")->type;
  });
  return is_equal ? 1 : 0;
}

h5slab_status h5slab_type_close(h5slab_type* type) {
  return guarded([&] {
    const auto is_it = [&](const h5slab_type& native) { return &native == type; };
    if (std::ranges::none_of(native_types(), is_it)) close_handle(type);
  });
}
