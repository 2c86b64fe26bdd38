#include <nanobind/stl/tuple.h>

#include "conversions.hpp"

namespace bindings {
namespace {

using h5slab::Type;

void bind_type_enums(nb::module_& module) {
  nb::enum_<h5slab_type_class>(module, "TypeClass")
      .value("INTEGER", H5SLAB_CLASS_INTEGER)
      .value("FLOAT", H5SLAB_CLASS_FLOAT)
      .value("COMPLEX", H5SLAB_CLASS_COMPLEX)
      .value("BITFIELD", H5SLAB_CLASS_BITFIELD)
      .value("ENUM", H5SLAB_CLASS_ENUM)
      .value("TIME", H5SLAB_CLASS_TIME)
      .value("STRING", H5SLAB_CLASS_STRING)
      .value("OPAQUE", H5SLAB_CLASS_OPAQUE)
      .value("REFERENCE", H5SLAB_CLASS_REFERENCE)
      .value("ARRAY", H5SLAB_CLASS_ARRAY)
      .value("COMPOUND", H5SLAB_CLASS_COMPOUND)
      .value("VARIABLE_STRING", H5SLAB_CLASS_VARIABLE_STRING)
      .value("VARIABLE_LIST", H5SLAB_CLASS_VARIABLE_LIST);
  nb::enum_<h5slab_reference_kind>(module, "ReferenceKind")
      .value("OBJECT", H5SLAB_REFERENCE_OBJECT)
      .value("REGION", H5SLAB_REFERENCE_REGION)
      .value("GENERAL", H5SLAB_REFERENCE_GENERAL);
}

// Returns the type of numbers that has NumPy's kind and item size, if there is one.
std::optional<Type> number_type(char kind, std::size_t nbytes, bool is_big_endian) {
  for (int number = H5SLAB_INT8; number <= H5SLAB_COMPLEX128; ++number) {
    if (number == H5SLAB_BFLOAT16) continue;
    Type type(static_cast<h5slab_native>(number));
    const h5slab_type_info info = type.info();
    char its_kind = info.is_signed != 0 ? 'i' : 'u';
    if (info.type_class == H5SLAB_CLASS_FLOAT) its_kind = 'f';
    if (info.type_class == H5SLAB_CLASS_COMPLEX) its_kind = 'c';
    if (its_kind != kind || info.nbytes != nbytes) continue;
    return is_big_endian ? type.with_byte_order(H5SLAB_BIG_ENDIAN) : std::move(type);
  }
  return std::nullopt;
}

Type compound_type(const std::vector<std::tuple<nb::bytes, std::size_t, const Type*>>& fields,
                   std::size_t nbytes) {
  std::vector<h5slab_member> members;
  members.reserve(fields.size());
  for (const auto& [name, offset, type] : fields) {
    members.push_back({c_string(name), type->get(), offset, nullptr});
  }
  return Type::compound(members, nbytes);
}

Type enum_type(const Type& base, const std::vector<std::pair<nb::bytes, nb::bytes>>& names) {
  std::vector<h5slab_member> members;
  members.reserve(names.size());
  for (const auto& [name, value] : names) {
    if (value.size() != base.nbytes()) throw nb::value_error("a value must have the base's size");
    members.push_back({c_string(name), nullptr, 0, value.data()});
  }
  return Type::enumeration(base, members);
}

nb::list fields_of(const Type& type) {
  nb::list fields;
  for (std::size_t i = 0, count = type.info().member_count; i < count; ++i) {
    const h5slab_member field = type.member(i);
    fields.append(nb::make_tuple(to_bytes(field.name), field.offset, type.field_type(i)));
  }
  return fields;
}

nb::list enumerators_of(const Type& type) {
  const h5slab_type_info info = type.info();
  nb::list names;
  for (std::size_t i = 0; i < info.member_count; ++i) {
    const h5slab_member member = type.member(i);
    names.append(nb::make_tuple(to_bytes(member.name), nb::bytes(member.value, info.nbytes)));
  }
  return names;
}

template <class As, auto Field>
As type_property(const Type& type) {
  return static_cast<As>(type.info().*Field);
}

}  // namespace

void bind_types(nb::module_& module) {
  using Info = h5slab_type_info;
  bind_type_enums(module);
  nb::class_<Type>(module, "Type")
      .def_static("number", number_type)
      .def_static("string",
                  [](std::size_t nbytes, bool is_utf8) {
                    return Type::string(nbytes, H5SLAB_NULL_PADDED, is_utf8);
                  })
      .def_static(
          "terminated_string",
          [](std::size_t nbytes) { return Type::string(nbytes, H5SLAB_NULL_TERMINATED, false); })
      .def_static("variable_string",
                  [](bool is_utf8) {
                    return Type::string(H5SLAB_VARIABLE, H5SLAB_NULL_TERMINATED, is_utf8);
                  })
      .def_static("opaque",
                  [](std::size_t nbytes, const nb::bytes& tag) {
                    return Type::opaque(nbytes, c_string(tag));
                  })
      .def_static("compound", compound_type)
      .def_static("enum", enum_type)
      .def_static("array", &Type::array)
      .def_static("variable_list", &Type::list)
      .def_static("reference", &Type::reference)
      .def_prop_ro("type_class", type_property<h5slab_type_class, &Info::type_class>)
      .def_prop_ro("nbytes", &Type::nbytes)
      .def_prop_ro("is_signed", type_property<bool, &Info::is_signed>)
      .def_prop_ro("is_space_padded",
                   [](const Type& type) { return type.info().padding == H5SLAB_SPACE_PADDED; })
      .def_prop_ro("is_null_terminated",
                   [](const Type& type) { return type.info().padding == H5SLAB_NULL_TERMINATED; })
      .def_prop_ro("is_utf8", type_property<bool, &Info::is_utf8>)
      .def_prop_ro("exponent_bits", type_property<int, &Info::exponent_bits>)
      .def_prop_ro("exponent_bias", type_property<std::uint32_t, &Info::exponent_bias>)
      .def_prop_ro("mantissa_bits", type_property<int, &Info::mantissa_bits>)
      .def_prop_ro("has_implied_one", type_property<bool, &Info::has_implied_one>)
      .def_prop_ro("has_variable_part", type_property<bool, &Info::has_variable_part>)
      .def_prop_ro("reference_kind", type_property<h5slab_reference_kind, &Info::reference_kind>)
      .def_prop_ro("is_big_endian",
                   [](const Type& type) { return type.info().byte_order == H5SLAB_BIG_ENDIAN; })
      .def_prop_ro("tag", [](const Type& type) { return to_bytes(type.info().tag); })
      .def_prop_ro("array_shape",
                   [](const Type& type) {
                     const Info info = type.info();
                     return to_tuple(info.array_shape, info.array_rank);
                   })
      .def("base", &Type::base)
      .def("fields", fields_of)
      .def("enumerators", enumerators_of)
      .def("__str__", [](const Type& type) { return nb::str(type.info().description); });
}

}  // namespace bindings
