#include "tools/value_text.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstring>

namespace h5slab::tools {
namespace {

template <class T>
void print_number(const char* element, std::string& out) {
  T value;
  std::memcpy(&value, element, sizeof value);
  std::array<char, 64> digits;
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

template <class T8, class T16, class T32, class T64>
ValuePrinter by_size(std::size_t nbytes) {
  if (nbytes <= 2) return nbytes == 1 ? print_number<T8> : print_number<T16>;
  return nbytes == 4 ? print_number<T32> : print_number<T64>;
}

}  // namespace

ValuePrinter make_value_printer(const Type& type) {
  const h5slab_type_info info = type.info();
  if (info.type_class == H5SLAB_CLASS_INTEGER || info.type_class == H5SLAB_CLASS_BITFIELD) {
    if (info.is_signed) {
      return by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(info.nbytes);
    }
    return by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(info.nbytes);
  }
  if (info.native == H5SLAB_FLOAT32) return print_number<float>;
  if (info.native == H5SLAB_FLOAT64) return print_number<double>;
  if (info.native == H5SLAB_LONG_DOUBLE) return print_number<long double>;
  throw Error(H5SLAB_ERROR_UNSUPPORTED,
              fmt::format("there is no text form for {}", info.description));
}

}  // namespace h5slab::tools
