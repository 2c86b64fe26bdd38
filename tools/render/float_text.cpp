#include "tools/render/float_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <h5slab.hpp>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr std::array kPowersOfTen{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

// Writes "%g" for a magnitude from 1e-4 to 1e6, where it has no exponent. That is several times
// faster than to_chars. Returns the end, or null if the value is out of that range or too close to
// call.
//
// The six digits are magnitude * 10^decimals, rounded. For a float that product is exact, as it has
// at most 24 + 21 bits. For a double it is not, which matters only next to a tie.
char* write_six_digits(double value, bool is_float, char* out) {
  const double magnitude = std::abs(value);
  if (std::isnan(magnitude) || magnitude < 1e-4 || magnitude >= 999999) return nullptr;
  // log10(2) is about 1233 / 4096. The guess is right, or one too many.
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023;
  int decimals = std::min(9, 5 - (exponent * 1233 >> 12));
  if (magnitude * kPowersOfTen[decimals] >= 1e6) --decimals;
  const double scaled = magnitude * kPowersOfTen[decimals];
  const double rounded = (scaled + 0x1p52) - 0x1p52;  // To even, as printf does.
  if (rounded >= 1e6 || (!is_float && std::abs(scaled - rounded) > 0.4999)) return nullptr;

  if (value < 0) *out++ = '-';
  const int whole = 6 - decimals;
  if (whole <= 0) out = std::copy_n("0.000", 2 - whole, out);
  const auto number = static_cast<std::uint32_t>(rounded);
  const std::array<std::uint32_t, 3> pairs{number / 10000, number / 100 % 100, number % 100};
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i) {  // In pairs, so that no division waits for many others.
    const std::uint32_t digit = i % 2 == 0 ? pairs[i / 2] / 10 : pairs[i / 2] % 10;
    out[i + (whole > 0 && i >= whole ? 1 : 0)] = static_cast<char>('0' + digit);
  }
  if (whole > 0) out[whole] = '.';
  out += whole > 0 ? 7 : 6;
  while (out[-1] == '0') --out;
  return out[-1] == '.' ? out - 1 : out;
}

}  // namespace

FloatFormat::FloatFormat(std::string_view format) {
  const auto next_conversion = [&](std::size_t at) {
    while ((at = format.find('%', at)) != std::string_view::npos && format.substr(at, 2) == "%%") {
      at += 2;
    }
    return std::min(at, format.size());
  };
  const auto skip = [&](std::size_t at, std::string_view any_of, std::size_t most) {
    return std::min({format.find_first_not_of(any_of, at), at + most, format.size()});
  };
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t start = next_conversion(0);
  std::size_t size_at = skip(skip(skip(start, "%", 1), "-+ #0", 5), kDigits, 3);
  if (format.substr(size_at).starts_with('.')) size_at = skip(size_at + 1, kDigits, 3);
  const std::size_t letter_at = skip(size_at, "lL", 1);
  const std::size_t end = skip(letter_at, "aAeEfFgG", 1);
  if (end == letter_at || next_conversion(end) != format.size() || printable(format) != format) {
    throw Error(
        H5SLAB_ERROR_BAD_ARGUMENT,
        fmt::format("expected a format for one float, such as %.3f, found {}", quote(format)));
  }
  for_double_ = fmt::format("{}{}", format.substr(0, size_at), format.substr(letter_at));
  for_long_double_ = fmt::format("{}L{}", format.substr(0, size_at), format.substr(letter_at));
}

FloatFormat FloatFormat::shortest() {
  FloatFormat format;
  format.is_shortest_ = true;
  return format;
}

template <class T>
void FloatFormat::append(T value, std::string& out) const {
  constexpr bool kIsLong = std::is_same_v<T, long double>;
  std::array<char, 64> text;
  if (!for_double_.empty()) {
    const char* format = (kIsLong ? for_long_double_ : for_double_).c_str();
    const std::size_t length = std::max(0, std::snprintf(text.data(), text.size(), format, value));
    if (length < text.size()) {
      out.append(text.data(), length);
    } else {
      out.resize(out.size() + length);
      std::snprintf(&out[out.size() - length], length + 1, format, value);
    }
    return;
  }
  const char* end = nullptr;
  if (is_shortest_) {
    end = std::to_chars(text.begin(), text.end(), value).ptr;
  } else if constexpr (!kIsLong) {
    end = write_six_digits(value, std::is_same_v<T, float>, text.data());
  }
  if (end == nullptr) {
    end = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 6).ptr;
  }
  out.append(text.data(), end - text.data());
}

template void FloatFormat::append(float, std::string&) const;
template void FloatFormat::append(double, std::string&) const;
template void FloatFormat::append(long double, std::string&) const;

}  // namespace h5slab::tools
