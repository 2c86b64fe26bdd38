#include "tools/read/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/common/output_type.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

std::string tuple_text(const Extents& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

// NumPy takes an array type as more axes of what holds it.
Type without_arrays(const Type& type, Extents& shape) {
  const h5slab_type_info info = type.info();
  if (info.type_class != H5SLAB_CLASS_ARRAY) return type.copy();
  shape.insert(shape.end(), info.array_shape, info.array_shape + info.array_rank);
  return without_arrays(type.base(), shape);
}

// Recognizes a boolean as h5py stores it.
bool is_boolean(const Type& type) {
  const h5slab_type_info info = type.info();
  const auto is_named = [&](std::size_t i, std::string_view name) {
    return type.member(i).name == name &&
           *static_cast<const std::uint8_t*>(type.member(i).value) == i;
  };
  return info.type_class == H5SLAB_CLASS_ENUM && info.nbytes == 1 && info.member_count == 2 &&
         is_named(0, "FALSE") && is_named(1, "TRUE");
}

std::string descriptor(const Type& type) {
  const h5slab_type_info info = type.info();
  const char order = info.nbytes == 1 ? '|' : '<';
  if (is_complex_pair(type)) return fmt::format("'<c{}'", info.nbytes);
  if (is_boolean(type)) return "'|b1'";
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_BITFIELD:
      return fmt::format("'{}{}{}'", order, info.is_signed ? 'i' : 'u', info.nbytes);
    case H5SLAB_CLASS_FLOAT: return fmt::format("'<f{}'", info.nbytes);
    case H5SLAB_CLASS_COMPLEX: return fmt::format("'<c{}'", info.nbytes);
    case H5SLAB_CLASS_ENUM: return descriptor(type.base());
    case H5SLAB_CLASS_STRING: return fmt::format("'|S{}'", info.nbytes);
    case H5SLAB_CLASS_COMPOUND: {
      std::vector<std::string> fields;
      for (std::size_t i = 0; i < info.member_count; ++i) {
        Extents shape;
        const std::string item = descriptor(without_arrays(type.field_type(i), shape));
        fields.push_back(
            fmt::format("({}, {}, {})", quote(type.member(i).name), item, tuple_text(shape)));
      }
      return fmt::format("[{}]", fmt::join(fields, ", "));
    }
    default:
      if (!info.has_variable_part) return fmt::format("'|V{}'", info.nbytes);
      throw Error(H5SLAB_ERROR_UNSUPPORTED,
                  fmt::format("a .npy file cannot hold a {}; try --format csv", info.description));
  }
}

}  // namespace

std::string npy_header(const Type& type, Extents shape) {
  constexpr std::size_t kAlignment = 64;
  const std::string item = descriptor(without_arrays(type, shape));
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", item,
                                 tuple_text(shape));
  // Version 3 has a wider length field, and is UTF-8.
  const bool is_simple = text.size() + kAlignment < 65536 &&
                         std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  const std::size_t length_nbytes = is_simple ? 2 : 4;
  std::string header = fmt::format("\x93NUMPY{:c}{:c}", is_simple ? 1 : 3, 0);
  text.append(kAlignment - 1 - (header.size() + length_nbytes + text.size()) % kAlignment, ' ');
  text += '\n';
  for (std::size_t i = 0; i < length_nbytes; ++i) {
    header += static_cast<char>(text.size() >> (8 * i));
  }
  return header + text;
}

}  // namespace h5slab::tools
