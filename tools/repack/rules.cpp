#include "tools/repack/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tools/common/command_line.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr int kNbit = 5;
constexpr int kScaleOffset = 6;

struct RuleText {
  explicit RuleText(std::string_view text) {
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
      for (const std::string_view path : split(text.substr(0, colon), ",")) {
        paths.emplace_back(path);
      }
      text.remove_prefix(colon + 1);
    }
    const std::size_t equals = text.find('=');
    name = lower_case(trim(text.substr(0, equals)));
    if (equals != std::string_view::npos) value = trim(text.substr(equals + 1));
  }

  std::vector<std::string> paths;
  std::string name;  // In lower case.
  std::string_view value;
};

std::uint32_t parse_parameter(std::string_view text, std::uint64_t greatest = UINT32_MAX) {
  const std::uint64_t value = parse_count(text);
  if (value > greatest) {
    throw UsageError(fmt::format("expected at most {}, found {}", greatest, value));
  }
  return static_cast<std::uint32_t>(value);
}

// "number,word", where the word is one of two.
std::pair<std::uint32_t, bool> parse_with_word(std::string_view text, std::string_view first,
                                               std::string_view second) {
  const std::vector<std::string_view> parts = split(text, ",");
  const std::string word = lower_case(parts.back());
  if (parts.size() != 2 || (word != lower_case(first) && word != lower_case(second))) {
    throw UsageError(fmt::format("expected N,{} or N,{}, found {}", first, second, quote(text)));
  }
  return {parse_parameter(parts[0]), word == lower_case(first)};
}

Filter parse_user_filter(std::string_view text) {
  std::vector<std::uint32_t> numbers;
  for (const std::string_view part : split(text, ",")) numbers.push_back(parse_parameter(part));
  // h5repack wants one value even where the count is 0.
  if (numbers.size() == 4 && numbers[2] == 0) numbers.pop_back();
  if (numbers.size() < 3 || numbers.size() != 3 + std::size_t{numbers[2]} ||
      numbers[0] > UINT16_MAX || numbers[1] > 1) {
    throw UsageError(
        fmt::format("expected UD=ID,FLAG,COUNT and COUNT values, found {}", quote(text)));
  }
  return {static_cast<int>(numbers[0]), {numbers.begin() + 3, numbers.end()}};
}

std::optional<Filter> parse_filter(const RuleText& text) {
  if (text.name == "ud") return parse_user_filter(text.value);
  if (text.name == "gzip") {
    return Filter{H5SLAB_FILTER_DEFLATE, {text.value.empty() ? 4 : parse_parameter(text.value, 9)}};
  }
  if (text.name == "szip") {
    const auto [pixels, is_entropy] = parse_with_word(text.value, "EC", "NN");
    return Filter{H5SLAB_FILTER_SZIP, {is_entropy ? 4U : 32U, pixels}};
  }
  if (text.name == "soff") {
    const auto [factor, is_integer] = parse_with_word(text.value, "IN", "DS");
    return Filter{kScaleOffset, {is_integer ? 2U : 0U, factor}};
  }
  if (text.value.empty()) {
    if (text.name == "shuf") return Filter{H5SLAB_FILTER_SHUFFLE};
    if (text.name == "flet") return Filter{H5SLAB_FILTER_FLETCHER32};
    if (text.name == "nbit") return Filter{kNbit};
    if (text.name == "none") return std::nullopt;
  }
  throw UsageError(
      "expected GZIP=LEVEL, SHUF, FLET, NONE, UD=..., SZIP=N,EC|NN, NBIT or SOFF=N,IN|DS");
}

// With the parameters that were once given for it, and without those that libhdf5 derived.
Filter as_given(const h5slab_filter_info& stored) {
  std::span parameters(stored.parameters, stored.parameter_count);
  if (stored.id == H5SLAB_FILTER_SHUFFLE || stored.id == kNbit) parameters = {};
  if (stored.id == kScaleOffset) {
    parameters = parameters.first(std::min<std::size_t>(2, parameters.size()));
  }
  if (stored.id == H5SLAB_FILTER_BITSHUFFLE) {
    parameters = parameters.subspan(std::min<std::size_t>(3, parameters.size()));
  }
  Filter filter{stored.id, {parameters.begin(), parameters.end()}};
  if (stored.id == H5SLAB_FILTER_BITSHUFFLE) {
    filter.parameters.resize(std::max<std::size_t>(2, parameters.size()));
  }
  return filter;
}

// A rule for all datasets passes over those that its filter is not made for.
bool suits(const Filter& filter, const h5slab_type_info& type) {
  if (filter.id == H5SLAB_FILTER_FLETCHER32) return type.has_variable_part == 0;
  if (filter.id != kScaleOffset) return true;
  return type.type_class ==
         (filter.parameters.at(0) == 2 ? H5SLAB_CLASS_INTEGER : H5SLAB_CLASS_FLOAT);
}

// Why a dataset cannot have this layout; empty if it can.
std::string obstacle_to(h5slab_layout layout, const Footprint& footprint,
                        const h5slab_space_info& space) {
  constexpr std::uint64_t kMostCompactNbytes = 65000;
  if (layout == H5SLAB_LAYOUT_CHUNKED) return "";
  if (!std::equal(space.shape, space.shape + space.rank, space.max_shape)) {
    return "it can grow, so it must be chunked";
  }
  return layout == H5SLAB_LAYOUT_COMPACT && footprint.logical_nbytes > kMostCompactNbytes
             ? "it is too large to be compact"
             : "";
}

// A filter that we do not know may round.
bool is_lossless(const h5slab_filter_info& filter) {
  constexpr std::array<int, 13> kLossless{H5SLAB_FILTER_DEFLATE,
                                          H5SLAB_FILTER_SHUFFLE,
                                          H5SLAB_FILTER_FLETCHER32,
                                          H5SLAB_FILTER_LZF,
                                          H5SLAB_FILTER_LZ4,
                                          H5SLAB_FILTER_BITSHUFFLE,
                                          H5SLAB_FILTER_ZSTD,
                                          H5SLAB_FILTER_BZIP2,
                                          H5SLAB_FILTER_BLOSC,
                                          H5SLAB_FILTER_SZIP,
                                          kNbit,
                                          305,     // LZO
                                          32003};  // Snappy
  const auto parameter = [&](std::size_t i) {
    return i < filter.parameter_count ? filter.parameters[i] : 0;
  };
  // For integers, with as many bits as each chunk needs.
  if (filter.id == kScaleOffset) return parameter(0) == 2 && parameter(1) == 0;
  // With at most a shuffle, and one of its own compressors.
  if (filter.id == H5SLAB_FILTER_BLOSC2) return parameter(5) <= 2 && parameter(6) <= 5;
  return std::ranges::count(kLossless, filter.id) > 0;
}

// For chunks of another shape, in which a lossy filter would change the values once more.
std::vector<Filter> filters_to_keep(const Dataset& dataset, std::string& note) {
  std::vector<Filter> filters;
  for (std::size_t i = 0; i < dataset.info().filter_count; ++i) {
    const h5slab_filter_info filter = dataset.filter(i);
    if (!is_lossless(filter)) {
      note = fmt::format(
          "{} may be lossy, so the new chunks get shuffle and deflate, which keep the values; -f "
          "chooses others",
          filter_name(filter));
      return {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE}};
    }
    filters.push_back(as_given(filter));
  }
  return filters;
}

}  // namespace

void Rules::add_filter(std::string_view text) {
  const RuleText rule(text);
  filters_.push_back({rule.paths, parse_filter(rule)});
}

void Rules::add_layout(std::string_view text) {
  const RuleText rule(text);
  if (rule.name == "chunk") {
    return layouts_.push_back(
        {rule.paths, {}, H5SLAB_LAYOUT_CHUNKED, parse_counts(rule.value, "xX", 1)});
  }
  if ((rule.name != "conti" && rule.name != "compa") || !rule.value.empty()) {
    throw UsageError("expected CHUNK=20x10, CONTI or COMPA");
  }
  layouts_.push_back(
      {rule.paths, {}, rule.name == "conti" ? H5SLAB_LAYOUT_CONTIGUOUS : H5SLAB_LAYOUT_COMPACT});
}

std::vector<std::string> Rules::named_paths() const {
  std::vector<std::string> paths;
  for (const auto* rules : {&filters_, &layouts_}) {
    for (const Rule& rule : *rules) paths.insert(paths.end(), rule.paths.begin(), rule.paths.end());
  }
  return paths;
}

// Those that name the dataset, or if none does, those for all.
std::vector<const Rules::Rule*> Rules::applying(
    const std::vector<Rule>& rules, const std::function<bool(const std::string&)>& is_named) {
  std::vector<const Rule*> named;
  std::vector<const Rule*> general;
  for (const Rule& rule : rules) {
    if (rule.paths.empty()) general.push_back(&rule);
    if (std::ranges::any_of(rule.paths, is_named)) named.push_back(&rule);
  }
  return named.empty() ? general : named;
}

std::optional<Storage> Rules::storage_for(const Dataset& dataset,
                                          const std::function<bool(const std::string&)>& is_named,
                                          std::string& note) const {
  std::vector<const Rule*> filters = applying(filters_, is_named);
  std::vector<const Rule*> layouts = applying(layouts_, is_named);
  if (filters.empty() && layouts.empty()) return std::nullopt;
  const Footprint footprint(dataset);
  const h5slab_space_info space = dataset.space().info();
  // A chunk has an axis, and is neither empty nor longer than the dataset can be.
  const bool can_be_chunked =
      space.rank > 0 && std::count(space.max_shape, space.max_shape + space.rank, 0) == 0;
  std::erase_if(layouts, [&](const Rule* rule) {
    const bool fits = rule->layout != H5SLAB_LAYOUT_CHUNKED ||
                      (can_be_chunked && rule->chunk_shape.size() == footprint.shape.size());
    if (!fits && !rule->paths.empty()) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                  fmt::format("chunks of {} do not fit the shape {}", shape_text(rule->chunk_shape),
                              shape_text(footprint.shape)));
    }
    const std::string obstacle = obstacle_to(rule->layout, footprint, space);
    if (!obstacle.empty()) note = obstacle;
    return !fits || !obstacle.empty();
  });
  std::erase_if(filters, [&](const Rule* rule) {
    if (!rule->filter) return footprint.info.filter_count == 0;
    const bool is_of_use = can_be_chunked && suits(*rule->filter, dataset.type().info());
    if (!is_of_use && !rule->paths.empty()) note = "a filter cannot be applied to it";
    return !is_of_use || footprint.logical_nbytes < least_nbytes;
  });
  if (filters.empty() && layouts.empty()) return std::nullopt;
  return follow(filters, layouts.empty() ? nullptr : layouts.back(), dataset, note);
}

// `layout` may be null.
std::optional<Storage> Rules::follow(const std::vector<const Rule*>& filters, const Rule* layout,
                                     const Dataset& dataset, std::string& note) {
  const Footprint footprint(dataset);
  const h5slab_space_info space = dataset.space().info();
  Storage storage{.chunk_shape = footprint.chunk_shape,
                  .layout = layout != nullptr ? layout->layout : H5SLAB_LAYOUT_CHUNKED};
  for (const Rule* rule : filters) {
    if (rule->filter) storage.filters.push_back(*rule->filter);
  }
  if (!storage.filters.empty() &&
      std::exchange(storage.layout, H5SLAB_LAYOUT_CHUNKED) != H5SLAB_LAYOUT_CHUNKED) {
    note = "its filters need chunks";
  }
  if (footprint.info.layout == H5SLAB_LAYOUT_VIRTUAL) {
    note = "its values take the place of its mappings";
  }
  if (storage.layout != H5SLAB_LAYOUT_CHUNKED) return Storage{.layout = storage.layout};
  if (layout != nullptr && !layout->chunk_shape.empty()) storage.chunk_shape = layout->chunk_shape;
  for (std::size_t axis = 0; axis < storage.chunk_shape.size(); ++axis) {
    storage.chunk_shape[axis] = std::min(storage.chunk_shape[axis], space.max_shape[axis]);
  }
  if (!filters.empty()) return storage;
  if (storage.chunk_shape == footprint.chunk_shape) return std::nullopt;
  storage.filters = filters_to_keep(dataset, note);
  return storage;
}

}  // namespace h5slab::tools
