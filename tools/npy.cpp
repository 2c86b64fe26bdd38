#include "tools/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace h5slab::tools {
namespace {

std::string tuple_text(const Extents& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string descriptor(const Type& type) {
  const h5slab_type_info info = type.info();
  const char order = info.nbytes == 1 ? '|' : '<';
  switch (info.type_class) {
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_BITFIELD:
      return fmt::format("'{}{}{}'", order, info.is_signed ? 'i' : 'u', info.nbytes);
    case H5SLAB_CLASS_FLOAT: return fmt::format("'<f{}'", info.nbytes);
    default:
      throw Error(H5SLAB_ERROR_UNSUPPORTED,
                  fmt::format("a .npy file cannot hold {}", info.description));
  }
}

}  // namespace

std::string npy_header(const Type& type, const Extents& shape) {
  constexpr std::size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
                                 descriptor(type), tuple_text(shape));
  const bool is_short = text.size() + kAlignment < 65536;  // Version 2 has a wider length field.
  const std::size_t length_nbytes = is_short ? 2 : 4;
  std::string header = fmt::format("\x93NUMPY{:c}{:c}", is_short ? 1 : 2, 0);
  text.append(kAlignment - 1 - (header.size() + length_nbytes + text.size()) % kAlignment, ' ');
  text += '\n';
  for (std::size_t i = 0; i < length_nbytes; ++i) {
    header += static_cast<char>(text.size() >> (8 * i));
  }
  return header + text;
}

}  // namespace h5slab::tools
