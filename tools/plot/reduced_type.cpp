#include "tools/plot/reduced_type.hpp"

#include <fmt/core.h>

#include "tools/common/input.hpp"
#include "tools/common/output_type.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

ReducedType reduced_field(const Type& stored, const std::string& field) {
  std::vector<std::string> names;
  std::string all;
  for (std::size_t i = 0; i < stored.info().member_count; ++i) {
    const std::string name = stored.member(i).name;
    if (field == name || field.starts_with(name + ".")) {
      ReducedType inner =
          reduced_type(stored.field_type(i), field == name ? "" : field.substr(name.size() + 1));
      inner.type = Type::compound({{name.c_str(), inner.type.get(), 0, nullptr}});
      return inner;
    }
    all += (i > 0 ? ", " : "") + quote(names.emplace_back(name));
  }
  throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
              fmt::format("--field must name one of {}{}", all,
                          field.empty() ? "" : suggestion(field, names)));
}

}  // namespace

ReducedType reduced_type(const Type& stored, const std::string& field) {
  const h5slab_type_info info = stored.info();
  if (field.empty() && is_complex_pair(stored)) {
    const Type part(H5SLAB_FLOAT64);
    return {
        Type::compound({{"r", part.get(), 0, nullptr}, {"i", part.get(), sizeof(double), nullptr}}),
        H5SLAB_FLOAT64, true};
  }
  if (info.type_class == H5SLAB_CLASS_COMPOUND) return reduced_field(stored, field);
  if (!field.empty()) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT, fmt::format("{} has no fields", info.description));
  }
  const auto real = info.nbytes > sizeof(float) ? H5SLAB_FLOAT64 : H5SLAB_FLOAT32;
  switch (info.type_class) {
    case H5SLAB_CLASS_FLOAT: return {Type(real), real, false};
    case H5SLAB_CLASS_COMPLEX: return {Type(H5SLAB_COMPLEX128), H5SLAB_FLOAT64, true};
    case H5SLAB_CLASS_ENUM: return reduced_type(stored.base(), field);
    case H5SLAB_CLASS_BITFIELD: return {stored.to_native(), H5SLAB_UINT64, false};
    case H5SLAB_CLASS_INTEGER: return {stored.to_native(), stored.to_native().info().native, false};
    default:
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                  fmt::format("expected numbers, found {}", info.description));
  }
}

}  // namespace h5slab::tools
