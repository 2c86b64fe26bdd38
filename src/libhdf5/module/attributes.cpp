#include "libhdf5/module/attributes.hpp"

#include "libhdf5/module/inspection.hpp"

namespace slab {
namespace {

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
bool has_type(hid_t attribute, const Datatype& type, hid_t stored) {
  const Id found(H5Aget_type(attribute));
  if (checked(H5Tcommitted(found)) > 0 || checked(H5Tcommitted(stored)) > 0 ||
      checked(H5Tequal(found, stored)) == 0) {
    return false;
  }
  if (type.type_class != TypeClass::variable_string) return nbytes_in_file(type) == type.size;
  return H5Tget_cset(found) == H5Tget_cset(stored) && H5Tget_strpad(found) == H5Tget_strpad(stored);
}

}  // namespace

Id make_attribute(hid_t owner, const std::string& name, hid_t creation, const Datatype& type,
                  const Translations::Stored& stored, const Extent& extent, bool may_exist,
                  bool may_replace) {
  const Id space = to_libhdf5(extent);
  const bool exists = may_exist && checked(H5Aexists(owner, name.c_str())) > 0;
  if (exists) {  // Where order is tracked, an object runs out after 65,535 creations.
    Id old(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
    const bool is_same_type = has_type(old, type, stored.type);
    if (is_same_type && checked(H5Sextent_equal(Id(H5Aget_space(old)), space)) > 0) return old;
    if (!may_replace && (!is_same_type || tracks_attribute_order(owner))) return {};
  }

  const std::uint64_t nbytes = name.size() + stored.message_nbytes + 16 * extent.shape.size() +
                               nbytes_in_file(type) * element_count(extent.shape);
  if (nbytes > kMaxMessageNbytes && header_version_of(owner) == 1) {
    require_fitting_message(nbytes, "for the earliest format, the attribute");
  }

  if (exists) checked(H5Adelete(owner, name.c_str()));
  return Id(H5Acreate2(owner, name.c_str(), stored.type, space, creation, H5P_DEFAULT),
            exists && !may_replace ? Cause::corrupt : Cause::bad_argument);
}

}  // namespace slab
