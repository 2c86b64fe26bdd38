#include "tools/slice_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "tools/text.hpp"

namespace h5slab::tools {
namespace {

// Beyond any extent, and far from overflowing.
constexpr std::int64_t kHuge = std::int64_t{1} << 62;

struct BadSlice : Error {
  explicit BadSlice(const std::string& message) : Error(H5SLAB_ERROR_BAD_ARGUMENT, message) {}
};

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
  }
  return parts;
}

// What word processors and web pages make of a minus, three dots and a space.
std::string with_plain_characters(std::string_view text) {
  std::string plain(text);
  for (const auto& [fancy, simple] : {std::pair<std::string_view, std::string_view>{"\u2212", "-"},
                                      {"\u2013", "-"},
                                      {"\u2026", "..."},
                                      {"\u00a0", " "}}) {
    for (std::size_t at = 0; (at = plain.find(fancy, at)) != std::string::npos;) {
      plain.replace(at, fancy.size(), simple);
    }
  }
  return plain;
}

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

// "12", "-3", "1_000" or "2.5e6", exactly: the point is moved in the digits, not in a double.
std::int64_t parse_integer(std::string_view text) {
  std::string_view rest = text;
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
    throw BadSlice(fmt::format("expected a whole number, found {}", quote(text)));
  }
  digits += fraction + std::string(exponent - fraction.size(), '0');
  return negative ? -saturating_value(digits) : saturating_value(digits);
}

std::optional<std::int64_t> parse_optional(const std::vector<std::string_view>& parts,
                                           std::size_t i) {
  if (i >= parts.size() || parts[i].empty() || parts[i] == "None") return std::nullopt;
  return parse_integer(parts[i]);
}

h5slab_axis parse_range(std::string_view item, std::int64_t extent) {
  const std::vector<std::string_view> parts = split(item, ':');
  if (parts.size() > 3) {
    throw BadSlice(fmt::format("expected start:stop:step, found {}", quote(item)));
  }
  const std::int64_t step = parse_optional(parts, 2).value_or(1);
  if (step == 0) throw BadSlice("the step is 0");
  const std::int64_t least = step > 0 ? 0 : -1;
  const std::int64_t greatest = least + extent;
  const auto bound = [&](std::size_t i, std::int64_t otherwise) {
    const std::optional<std::int64_t> given = parse_optional(parts, i);
    return given ? std::clamp(*given < 0 ? *given + extent : *given, least, greatest) : otherwise;
  };
  const std::int64_t start = bound(0, step > 0 ? least : greatest);
  const std::int64_t stop = bound(1, step > 0 ? greatest : least);
  const std::int64_t distance = step > 0 ? stop - start : start - stop;
  if (distance <= 0) return {0, 1, 0, nullptr};
  return {static_cast<std::uint64_t>(start), step,
          static_cast<std::uint64_t>((distance - 1) / std::abs(step) + 1), nullptr};
}

h5slab_axis parse_index(std::string_view item, std::size_t axis, std::int64_t extent) {
  const std::int64_t index = parse_integer(item);
  if (index < -extent || index >= extent) {
    throw Error(
        H5SLAB_ERROR_OUT_OF_RANGE,
        fmt::format("the index {} is out of range: axis {} has {} elements", item, axis, extent));
  }
  return {static_cast<std::uint64_t>(index < 0 ? index + extent : index), 1, 1, nullptr};
}

// One item for each axis.
std::vector<std::string_view> split_items(std::string_view text, std::size_t rank) {
  for (const std::string_view brackets : {"[]", "()"}) {
    if (text.size() >= 2 && text.front() == brackets[0] && text.back() == brackets[1]) {
      text = trim(text.substr(1, text.size() - 2));
    }
  }
  std::vector<std::string_view> items = split(text, ',');
  if (items.back().empty()) items.pop_back();
  auto dots = std::ranges::find(items, "...");
  if (dots != items.end()) dots = items.erase(dots);
  if (std::ranges::count(items, "...") > 0) throw BadSlice("\"...\" may stand only once");
  if (items.size() > rank) {
    throw BadSlice(
        fmt::format("it has {} indices, and the dataset has rank {}", items.size(), rank));
  }
  items.insert(dots, rank - items.size(), ":");
  return items;
}

}  // namespace

Slicing parse_slicing(std::string_view text, const Extents& shape) try {
  const std::string plain = with_plain_characters(text);
  Slicing slicing;
  for (const std::string_view item : split_items(trim(plain), shape.size())) {
    const std::size_t axis = slicing.axes.size();
    const auto extent = static_cast<std::int64_t>(shape[axis]);
    if (item.find(':') == std::string_view::npos) {
      slicing.axes.push_back(parse_index(item, axis, extent));
    } else {
      slicing.axes.push_back(parse_range(item, extent));
      slicing.result_shape.push_back(slicing.axes.back().count);
    }
  }
  return slicing;
} catch (const Error& error) {
  throw Error(error.status(), fmt::format("slice {}: {}", quote(text), error.what()));
}

}  // namespace h5slab::tools
