#include "tools/diff/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <limits>
#include <thread>

#include "tools/common/text.hpp"
#include "tools/read/value_text.hpp"
#include "tools/render/ddl.hpp"
#include "tools/render/escapes.hpp"

namespace h5slab::tools {
namespace {

// `Real` holds both numbers exactly. `epsilon` is 0 for integers.
template <class Real>
bool are_apart(Real a, Real b, const Tolerance& tolerance, double epsilon) {
  const bool is_exact = !tolerance.absolute && !tolerance.relative && !tolerance.is_epsilon;
  if (std::isnan(a) || std::isnan(b)) {
    return (is_exact || !tolerance.ignores_nan) && std::isnan(a) != std::isnan(b);
  }
  if (a == b) return is_exact && std::signbit(a) != std::signbit(b);
  if (tolerance.absolute) return std::abs(a - b) > *tolerance.absolute;
  if (tolerance.relative) return a == 0 || !(std::abs((a - b) / a) <= *tolerance.relative);
  return !tolerance.is_epsilon || std::abs(a - b) > epsilon;
}

template <class T>
std::uint64_t count_apart(const Column& a, const Column& b, std::uint64_t begin, std::uint64_t end,
                          const Tolerance& tolerance) {
  using Real = std::conditional_t<(std::numeric_limits<T>::digits > 53), long double, double>;
  std::uint64_t count = 0;
  for (std::uint64_t i = begin; i < end; ++i) {
    const T x = a.load<T>(0, i);
    const T y = b.load<T>(0, i);
    if ((x != y || (std::is_floating_point_v<T> && x == 0)) &&
        are_apart<Real>(x, y, tolerance, static_cast<double>(std::numeric_limits<T>::epsilon()))) {
      ++count;
    }
  }
  return count;
}

// Strings of either kind are of one class, as in libhdf5.
const char* class_name(const Type& type) {
  constexpr std::array kNames{"INTEGER",  "FLOAT",  "COMPLEX", "BITFIELD",  "ENUM",
                              "TIME",     "STRING", "OPAQUE",  "REFERENCE", "ARRAY",
                              "COMPOUND", "STRING", "VLEN"};
  return kNames.at(type.info().type_class - H5SLAB_CLASS_INTEGER);
}

// Returns the field of `b` with the name of field `i` of `a`, or `count` if there is none.
std::size_t matching_field(const Type& a, std::size_t i, const Type& b, std::size_t count) {
  const std::string_view name = a.member(i).name;
  for (std::size_t k = 0; k < count; ++k) {
    if (b.member((i + k) % count).name == name) return (i + k) % count;
  }
  return count;
}

bool are_the_same_numbers(const Column& a, Column::Items in_a, const Column& b,
                          Column::Items in_b) {
  return a.info().native != H5SLAB_NOT_NATIVE && a.info().native == b.info().native &&
         a.info().type_class <= H5SLAB_CLASS_COMPLEX &&
         a.info().type_class == b.info().type_class &&
         a.bytes(in_a.first, in_a.count) == b.bytes(in_b.first, in_b.count);
}

std::string value_text(const Column& column, Column::Place at) {
  std::string text;
  append_value(column, at, text);
  return text;
}

}  // namespace

std::string find_mismatch(const Type& first, const Type& second, const std::string& first_name,
                          const std::string& second_name) {
  const h5slab_type_info a = first.info();
  const h5slab_type_info b = second.info();
  const auto both = [&](const std::string& about_first, const std::string& about_second) {
    return about_first == about_second ? ""
                                       : fmt::format("<{}> {} and <{}> {}", first_name, about_first,
                                                     second_name, about_second);
  };
  const auto each = [&](const auto& describe) { return both(describe(first), describe(second)); };
  std::string reason =
      each([](const Type& type) { return fmt::format("is of class H5T_{}", class_name(type)); });
  if (!reason.empty()) return reason;
  switch (a.type_class) {
    case H5SLAB_CLASS_OPAQUE:
    case H5SLAB_CLASS_TIME:
      return each(
          [](const Type& type) { return "has elements of " + counted(type.nbytes(), "byte"); });
    case H5SLAB_CLASS_ARRAY:
      reason = both("has arrays of " + shape_text(std::span(a.array_shape, a.array_rank)),
                    "has arrays of " + shape_text(std::span(b.array_shape, b.array_rank)));
      [[fallthrough]];
    case H5SLAB_CLASS_VARIABLE_LIST:
      return reason.empty() ? find_mismatch(first.base(), second.base(), first_name, second_name)
                            : reason;
    case H5SLAB_CLASS_COMPOUND:
      reason = each(
          [](const Type& type) { return "has " + counted(type.info().member_count, "member"); });
      for (std::size_t i = 0; reason.empty() && i < a.member_count; ++i) {
        const std::size_t k = matching_field(first, i, second, b.member_count);
        reason =
            k == b.member_count
                ? both("has a member " + quote(first.member(i).name), "has not")
                : find_mismatch(first.field_type(i), second.field_type(k), first_name, second_name);
      }
      return reason;
    default: return "";
  }
}

void ElementComparison::list(std::uint64_t count, const Found& found) {
  found_ = &found;
  for (element_ = 0; element_ < count && found_ != nullptr; ++element_) {
    compare(first_.column, first_.column.element(element_), second_.column,
            second_.column.element(element_));
  }
}

std::uint64_t ElementComparison::count(std::uint64_t count, int threads) {
  const Column& a = first_.column;
  const Column& b = second_.column;
  std::uint64_t total = 0;
  const bool is_number =
      a.info().type_class == H5SLAB_CLASS_INTEGER || a.info().type_class == H5SLAB_CLASS_FLOAT;
  if (!is_number || a.type() != b.type()) {
    list(count,
         [&](std::uint64_t /*element*/, const Difference& /*difference*/) { return ++total > 0; });
    return total;
  }
  constexpr std::uint64_t kLeastShare = 1 << 18;
  const std::uint64_t most =
      threads > 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
  const std::uint64_t share = std::max(kLeastShare, (count + most - 1) / most);
  auto* count_share = count_apart<float>;
  a.with_number_type([&]<class T>(T) { count_share = count_apart<T>; });
  std::vector<std::future<std::uint64_t>> others;
  for (std::uint64_t begin = share; begin < count; begin += share) {
    others.push_back(std::async([&, begin] {
      return count_share(a, b, begin, std::min(count, begin + share), tolerance_);
    }));
  }
  total = count_share(a, b, 0, std::min(count, share), tolerance_);
  for (auto& other : others) total += other.get();
  return total;
}

void ElementComparison::note(const Difference& difference) {
  if (found_ != nullptr && !(*found_)(element_, difference)) found_ = nullptr;
}

void ElementComparison::compare(const Column& a, Column::Place at_a, const Column& b,
                                Column::Place at_b) {
  switch (a.info().type_class) {
    case H5SLAB_CLASS_INTEGER:
    case H5SLAB_CLASS_FLOAT: return compare_numbers(a, at_a, b, at_b, 0);
    case H5SLAB_CLASS_COMPLEX:
      compare_numbers(a, at_a, b, at_b, 0);
      return compare_numbers(a, at_a, b, at_b, 1);
    case H5SLAB_CLASS_STRING:
    case H5SLAB_CLASS_VARIABLE_STRING:
      return compare_strings(a.string(at_a).value_or(""), b.string(at_b).value_or(""));
    case H5SLAB_CLASS_REFERENCE:
      return compare_texts(target_of(first_.origin, a, at_a), target_of(second_.origin, b, at_b));
    case H5SLAB_CLASS_COMPOUND:
      for (std::size_t i = 0, count = a.children().size(); i < count; ++i) {
        const std::size_t k = matching_field(a.type(), i, b.type(), count);
        compare(a.children()[i], a.field(at_a, i), b.children()[k], b.field(at_b, k));
      }
      return;
    case H5SLAB_CLASS_ARRAY:
    case H5SLAB_CLASS_VARIABLE_LIST: {
      const Column::Items in_a = a.items(at_a);
      const Column::Items in_b = b.items(at_b);
      if (are_the_same_numbers(a.children()[0], in_a, b.children()[0], in_b)) return;
      for (std::uint64_t i = 0; i < std::min(in_a.count, in_b.count); ++i) {
        compare(a.children()[0], in_a[i], b.children()[0], in_b[i]);
      }
      if (in_a.count != in_b.count) {
        compare_texts(counted(in_a.count, "item"), counted(in_b.count, "item"));
      }
      return;
    }
    case H5SLAB_CLASS_ENUM:
      if (value_text(a, at_a) == value_text(b, at_b)) return compare_numbers(a, at_a, b, at_b, 0);
      [[fallthrough]];
    default: return compare_texts(value_text(a, at_a), value_text(b, at_b));
  }
}

void ElementComparison::compare_numbers(const Column& a, Column::Place at_a, const Column& b,
                                        Column::Place at_b, std::size_t part) {
  double epsilon = 0;
  const auto load = [&](const Column& column, Column::Place at) {
    long double value = 0;
    column.with_number_type([&]<class T>(T) {
      value = column.load<T>(at, part);
      epsilon = std::max(epsilon, static_cast<double>(std::numeric_limits<T>::epsilon()));
    });
    return value;
  };
  const long double x = load(a, at_a);
  const long double y = load(b, at_b);
  if (are_apart(x, y, tolerance_, epsilon)) {
    note({epsilon > 0 ? Difference::Kind::real : Difference::Kind::integer, x, y});
  }
}

// As in h5diff, each character counts.
void ElementComparison::compare_strings(std::string_view a, std::string_view b) {
  if (a == b) return;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const auto character = [i](std::string_view text) {
      return listed_name(i < text.size() ? text.substr(i, 1) : std::string_view("\0", 1), false,
                         true);
    };
    if (i >= a.size() || i >= b.size() || a[i] != b[i]) {
      note({Difference::Kind::character, 0, 0, character(a), character(b)});
    }
  }
}

void ElementComparison::compare_texts(std::string a, std::string b) {
  if (a != b) note({Difference::Kind::other, 0, 0, std::move(a), std::move(b)});
}

// Addresses differ from one file to the next, so references are equal if they lead to the same
// name.
std::string ElementComparison::target_of(const Object& origin, const Column& column,
                                         Column::Place at) {
  const std::optional<Referent> target = try_to_follow(origin, column.type(), column.bytes(at));
  if (!target) return "NULL";
  std::string text = printable(catalog_.path_of(target->object));
  if (target->attribute) text += " attribute " + printable(target->attribute->name());
  if (!target->region) return text;
  for (const std::string& item : selection_items(target->region->stored_selection())) {
    text += " " + item;
  }
  return fmt::format("{} ({})", text, counted(target->region->selected_count(), "element"));
}

}  // namespace h5slab::tools
