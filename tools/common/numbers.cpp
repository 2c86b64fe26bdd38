#include "tools/common/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

// Beyond any extent, and far from overflowing.
constexpr std::int64_t kHuge = std::int64_t{1} << 62;

// Takes leading digits, which underscores may separate.
std::string take_digits(std::string_view& text) {
  std::string digits;
  const auto is_digit = [&](std::size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  while (is_digit(0)) {
    digits += text[0];
    text.remove_prefix(text.substr(1).starts_with('_') && is_digit(2) ? 2 : 1);
  }
  return digits;
}

bool take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::int64_t saturating_value(std::string_view digits) {
  std::int64_t value = 0;
  for (const char digit : digits) value = value >= kHuge / 10 ? kHuge : 10 * value + (digit - '0');
  return value;
}

}  // namespace

// The point is moved in the digits, not in a double.
std::int64_t parse_integer(std::string_view text) {
  const std::string plain = with_plain_characters(text);
  std::string_view rest = trim(plain);
  const bool negative = rest.starts_with('-');
  if (take(rest, "+-")) rest = trim(rest);
  std::string digits = take_digits(rest);
  bool valid = !digits.empty();
  const std::string fraction = take(rest, ".") ? take_digits(rest) : "";
  std::size_t exponent = 0;
  if (take(rest, "eE")) {
    take(rest, "+");
    const std::string exponent_digits = take_digits(rest);
    valid = valid && !exponent_digits.empty();
    exponent = std::min<std::size_t>(saturating_value(exponent_digits), fraction.size() + 20);
  }
  // "1.000" is refused: in much of the world it means a thousand.
  if (!valid || !rest.empty() || fraction.size() > exponent) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("expected a whole number, found {}", quote(text)));
  }
  digits += fraction + std::string(exponent - fraction.size(), '0');
  return negative ? -saturating_value(digits) : saturating_value(digits);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least) {
  const std::int64_t value = parse_integer(text);
  if (std::cmp_greater_equal(value, least)) return value;
  throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
              fmt::format("expected at least {}, found {}", least, value));
}

Extents parse_counts(std::string_view text, std::string_view separators, std::uint64_t least) {
  const std::string plain = with_plain_characters(text);
  Extents counts;
  for (const std::string_view part : split(without_brackets(plain), separators)) {
    counts.push_back(parse_count(part, least));
  }
  return counts;
}

std::uint64_t parse_size(std::string_view text) {
  std::string plain = lower_case(trim(with_plain_characters(text)));
  const bool is_binary = plain.ends_with("ib") || !plain.ends_with('b');
  if (plain.ends_with('b')) plain.resize(plain.size() - (is_binary ? 2 : 1));
  const std::size_t unit =
      plain.empty() ? std::string::npos : std::string_view("kmgt").find(plain.back());
  try {
    if (unit == std::string::npos) return parse_count(plain);
    plain.pop_back();
    const double nbytes = parse_real(plain) * std::pow(is_binary ? 1024 : 1000, unit + 1);
    if (nbytes >= 0) {
      return static_cast<std::uint64_t>(std::min(nbytes, static_cast<double>(kHuge)));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message below says more.
  }
  throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
              fmt::format("expected a size such as 4096, 64M or 1.5GiB, found {}", quote(text)));
}

double parse_real(std::string_view text) {
  const std::string plain = with_plain_characters(text);
  std::string_view rest = trim(plain);
  take(rest, "+");
  double value = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  if (error == std::errc() && end == rest.data() + rest.size() && std::isfinite(value)) {
    return value;
  }
  throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
              fmt::format("expected a number such as 0.5 or 1e-6, found {}", quote(text)));
}

}  // namespace h5slab::tools
