#include "tools/common/output_type.hpp"

namespace h5slab::tools {

Type output_type(const Type& stored, OutputFormat format) {
  Type type = stored.to_native();
  const h5slab_type_info info = type.info();
  switch (info.type_class) {
    case H5SLAB_CLASS_FLOAT: {  // NumPy has no bfloat16, and C++ cannot print either 16-bit float.
      const bool is_kept =
          info.nbytes > 2 || (info.native == H5SLAB_FLOAT16 && format == OutputFormat::npy);
      return is_kept ? std::move(type) : Type(H5SLAB_FLOAT32);
    }
    case H5SLAB_CLASS_COMPLEX: return info.nbytes < 8 ? Type(H5SLAB_COMPLEX64) : std::move(type);
    case H5SLAB_CLASS_STRING: {  // NumPy's strings end only at their trailing NULs.
      const bool is_kept = format == OutputFormat::hdf5_tools ||
                           (format == OutputFormat::text && info.padding != H5SLAB_SPACE_PADDED);
      return is_kept ? std::move(type) : Type::string(info.nbytes, H5SLAB_NULL_PADDED);
    }
    case H5SLAB_CLASS_VARIABLE_LIST: return Type::list(output_type(type.base(), format));
    case H5SLAB_CLASS_ARRAY:
      return Type::array(output_type(type.base(), format),
                         {info.array_shape, info.array_shape + info.array_rank});
    case H5SLAB_CLASS_COMPOUND: {
      // Packed, so that a file gets no bytes that were never set.
      std::vector<Type> types;
      std::vector<h5slab_member> fields;
      std::size_t nbytes = 0;
      for (std::size_t i = 0; i < info.member_count; ++i) {
        types.push_back(output_type(type.field_type(i), format));
        fields.push_back({type.member(i).name, types.back().get(), nbytes, nullptr});
        nbytes += types.back().nbytes();
      }
      return Type::compound(fields, nbytes);
    }
    default: return type;
  }
}

bool holds(const Type& type, const std::function<bool(const h5slab_type_info&)>& is_wanted) {
  const h5slab_type_info info = type.info();
  if (is_wanted(info)) return true;
  if (info.type_class == H5SLAB_CLASS_ARRAY || info.type_class == H5SLAB_CLASS_VARIABLE_LIST) {
    return holds(type.base(), is_wanted);
  }
  for (std::size_t i = 0; info.type_class == H5SLAB_CLASS_COMPOUND && i < info.member_count; ++i) {
    if (holds(type.field_type(i), is_wanted)) return true;
  }
  return false;
}

bool is_complex_pair(const Type& type) {
  const h5slab_type_info info = type.info();
  if (info.type_class != H5SLAB_CLASS_COMPOUND || info.member_count != 2) return false;
  const Type part = type.field_type(0);
  return part.info().type_class == H5SLAB_CLASS_FLOAT && part == type.field_type(1) &&
         part.nbytes() >= 4 && info.nbytes == 2 * part.nbytes() && type.member(0).offset == 0 &&
         type.member(0).name == std::string_view("r") &&
         type.member(1).name == std::string_view("i");
}

bool holds_references(const Type& type) {
  return holds(
      type, [](const h5slab_type_info& part) { return part.type_class == H5SLAB_CLASS_REFERENCE; });
}

}  // namespace h5slab::tools
