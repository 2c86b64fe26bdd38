#include <array>
#include <limits>
#include <set>

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "types/native_type.hpp"

using namespace slab;

namespace {

Index checked_type_size(std::size_t nbytes) {
  if (nbytes == 0 || nbytes > std::numeric_limits<std::uint32_t>::max()) {
    fail(Cause::bad_argument, "a type cannot have {} bytes", nbytes);
  }
  return static_cast<Index>(nbytes);
}

}  // namespace

h5slab_status h5slab_type_select_fields(const h5slab_type* type, size_t count,
                                        const char* const* names, h5slab_type** subset) {
  return open_handle(subset, [&] {
    const Datatype& compound = *required(type, "the type")->type;
    std::vector<Datatype::Field> fields;
    for (const char* name : items(names, count, "the names")) {
      fields.push_back({required(name, "a name"), 0, native_type(compound.field_named(name).type)});
    }
    return make_aligned_compound_type(std::move(fields), Cause::bad_argument);
  });
}

h5slab_status h5slab_type_with_byte_order(const h5slab_type* type, h5slab_byte_order order,
                                          h5slab_type** result) {
  return open_handle(result, [&] {
    return with_byte_order(*required(type, "the type")->type,
                           checked_enum(order, ByteOrder::big, "settable byte order"));
  });
}

h5slab_status h5slab_type_create_compound(size_t nbytes, size_t count, const h5slab_member* fields,
                                          h5slab_type** type) {
  return open_handle(type, [&] {
    std::vector<Datatype::Field> given;
    for (const h5slab_member& field : items(fields, count, "the fields")) {
      given.push_back({required(field.name, "a field's name"), static_cast<Index>(field.offset),
                       required(field.type, "a field's type")->type});
    }
    if (nbytes == 0) return make_aligned_compound_type(std::move(given), Cause::bad_argument);
    return make_compound_type(checked_type_size(nbytes), std::move(given), Cause::bad_argument);
  });
}

h5slab_status h5slab_type_create_enum(const h5slab_type* base, size_t count,
                                      const h5slab_member* names, h5slab_type** type) {
  return open_handle(type, [&] {
    const TypePtr& integer = required(base, "the base type")->type;
    if (integer->type_class != TypeClass::integer) {
      fail(Cause::bad_argument, "an enum needs a base of integers, found {}", to_text(*integer));
    }
    Datatype result{.type_class = TypeClass::enumeration, .size = integer->size, .base = integer};
    std::set<std::string> seen_names;
    std::set<std::string> seen_values;
    for (const h5slab_member& member : items(names, count, "the names")) {
      const auto* value = static_cast<const Byte*>(required(member.value, "a value"));
      result.enumerators.push_back(
          {required(member.name, "a name"), {value, value + integer->size}});
      if (!seen_names.insert(member.name).second ||
          !seen_values.emplace(as_text(result.enumerators.back().value)).second) {
        fail(Cause::bad_argument, "the name {} or its value comes twice", quote(member.name));
      }
    }
    return std::make_shared<Datatype>(std::move(result));
  });
}

h5slab_status h5slab_type_create_string(size_t nbytes, h5slab_padding padding, int is_utf8,
                                        h5slab_type** type) {
  return open_handle(type, [&] {
    const bool is_variable = nbytes == H5SLAB_VARIABLE;
    return std::make_shared<Datatype>(
        Datatype{.type_class = is_variable ? TypeClass::variable_string : TypeClass::string,
                 .size = is_variable ? kVariableNbytes : checked_type_size(nbytes),
                 .padding = checked_enum(padding, StringPadding::space_padded, "padding"),
                 .is_utf8 = is_utf8 != 0});
  });
}

h5slab_status h5slab_type_create_opaque(size_t nbytes, const char* tag, h5slab_type** type) {
  return open_handle(type, [&] {
    return std::make_shared<Datatype>(Datatype{.type_class = TypeClass::opaque,
                                               .size = checked_type_size(nbytes),
                                               .tag = tag != nullptr ? tag : ""});
  });
}

h5slab_status h5slab_type_create_array(const h5slab_type* base, int rank, const uint64_t* shape,
                                       h5slab_type** type) {
  return open_handle(type, [&] {
    const auto extents = items(shape, checked_rank(rank), "the shape");
    return make_array_type(required(base, "the base type")->type, {extents.begin(), extents.end()},
                           Cause::bad_argument);
  });
}

h5slab_status h5slab_type_create_list(const h5slab_type* base, h5slab_type** type) {
  return open_handle(type, [&] {
    return std::make_shared<Datatype>(Datatype{.type_class = TypeClass::variable_list,
                                               .size = kVariableNbytes,
                                               .base = required(base, "the base type")->type});
  });
}

h5slab_status h5slab_type_create_reference(h5slab_reference_kind kind, h5slab_type** type) {
  return open_handle(type, [&] {
    constexpr std::array<Index, 3> kSizes{8, 12, 18};  // In a file with addresses of 8 bytes.
    const ReferenceKind ours = checked_enum(kind, ReferenceKind::general, "kind of reference");
    return std::make_shared<Datatype>(Datatype{
        .type_class = TypeClass::reference, .size = kSizes.at(number_of(kind)), .reference = ours});
  });
}
