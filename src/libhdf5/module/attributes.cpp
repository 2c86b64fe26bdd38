#include "libhdf5/module/attributes.hpp"

namespace slab {
namespace {

unsigned header_version(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_native_info_t info;
  checked(H5Oget_native_info(object, &info, H5O_NATIVE_INFO_HDR));
#else
  H5O_info_t info;
  checked(H5Oget_info2(object, &info, H5O_INFO_HDR));
#endif
  return info.hdr.version;
}

// Returns an upper bound. A variable-length string grows from a pointer to a descriptor.
Index nbytes_in_file(const Datatype& type) {
  if (type.type_class == TypeClass::variable_string) return kVariableNbytes;
  if (type.type_class == TypeClass::array) {
    return type.size / type.base->size * nbytes_in_file(*type.base);
  }
  Index nbytes = type.size;
  for (const Datatype::Field& field : type.fields) {
    nbytes += nbytes_in_file(*field.type) - field.type->size;
  }
  return nbytes;
}

// H5Tequal overlooks how variable-length strings are encoded.
bool holds_the_like(hid_t attribute, const Datatype& type, hid_t stored, hid_t space) {
  const Id found(H5Aget_type(attribute));
  if (checked(H5Tcommitted(found)) > 0 || checked(H5Tcommitted(stored)) > 0 ||
      checked(H5Tequal(found, stored)) == 0 ||
      checked(H5Sextent_equal(Id(H5Aget_space(attribute)), space)) == 0) {
    return false;
  }
  if (type.type_class != TypeClass::variable_string) return nbytes_in_file(type) == type.size;
  return H5Tget_cset(found) == H5Tget_cset(stored) && H5Tget_strpad(found) == H5Tget_strpad(stored);
}

}  // namespace

Id make_attribute(hid_t owner, const std::string& name, const Datatype& type, hid_t stored,
                  const Extent& extent, bool may_replace) {
  const Id space = to_libhdf5(extent);
  const bool exists = checked(H5Aexists(owner, name.c_str())) > 0;
  if (exists) {  // Where order is tracked, an object runs out after 65,535 creations.
    Id old(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
    if (holds_the_like(old, type, stored, space)) return old;
    if (!may_replace) return {};
  }

  const std::uint64_t nbytes = name.size() + stored_nbytes_of_type(stored) +
                               16 * extent.shape.size() +
                               nbytes_in_file(type) * element_count(extent.shape);
  if (nbytes > kMaxMessageNbytes && header_version(owner) == 1) {
    require_fitting_message(nbytes, "for the earliest format, the attribute");
  }

  if (exists) checked(H5Adelete(owner, name.c_str()));
  return Id(H5Acreate2(owner, name.c_str(), stored, space,
                       with_encoding_of(name, H5P_ATTRIBUTE_CREATE), H5P_DEFAULT),
            Cause::bad_argument);
}

}  // namespace slab
