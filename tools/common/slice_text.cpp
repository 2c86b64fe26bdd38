#include "tools/common/slice_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "tools/common/numbers.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

struct BadSlice : Error {
  explicit BadSlice(const std::string& message) : Error(H5SLAB_ERROR_BAD_ARGUMENT, message) {}
};

std::optional<std::int64_t> parse_optional(const std::vector<std::string_view>& parts,
                                           std::size_t i) {
  if (i >= parts.size() || parts[i].empty() || parts[i] == "None") return std::nullopt;
  return parse_integer(parts[i]);
}

h5slab_axis parse_range(std::string_view item, std::int64_t extent) {
  const std::vector<std::string_view> parts = split(item, ":");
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
  std::vector<std::string_view> items = split(without_brackets(text), ",");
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
  for (const std::string_view item : split_items(plain, shape.size())) {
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
