// Compares elements.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tools/common/catalog.hpp"
#include "tools/common/column.hpp"

namespace h5slab::tools {

// When two numbers count as equal.
struct Tolerance {
  std::optional<double> absolute;
  std::optional<double> relative;  // To the first.
  bool is_epsilon = false;         // That of each kind of float.
  bool ignores_nan = false;        // With one of those. Otherwise NaN equals only NaN.
};

// One number, character or other part in which two elements differ.
struct Difference {
  enum class Kind : std::uint8_t { integer, real, character, other };

  Kind kind;
  long double first = 0;  // For the numbers. It holds every 64-bit integer.
  long double second = 0;
  std::string first_text{};  // For the rest.
  std::string second_text{};
};

// Why elements of these types cannot be compared; empty if they can.
std::string find_mismatch(const Type& first, const Type& second, const std::string& first_name,
                          const std::string& second_name);

// Elements, and the object that they were read from.
struct Side {
  const Object& origin;
  const Column& column;
};

class ElementComparison {
 public:
  // Gets an element's number. Returns whether to go on.
  using Found = std::function<bool(std::uint64_t element, const Difference&)>;

  // It borrows its arguments. The types of the sides have no mismatch.
  ElementComparison(const Tolerance& tolerance, Catalog& catalog, Side first, Side second)
      : tolerance_(tolerance), catalog_(catalog), first_(first), second_(second) {}

  void list(std::uint64_t count, const Found& found);

  // Faster than listing them. 0 threads means all.
  std::uint64_t count(std::uint64_t count, int threads);

 private:
  void compare(const Column& a, Column::Place at_a, const Column& b, Column::Place at_b);
  void compare_numbers(const Column& a, Column::Place at_a, const Column& b, Column::Place at_b,
                       std::size_t part);
  void compare_strings(std::string_view a, std::string_view b);
  void compare_texts(std::string a, std::string b);
  void note(const Difference& difference);
  std::string target_of(const Object& origin, const Column& column, Column::Place at);

  const Tolerance& tolerance_;
  Catalog& catalog_;
  Side first_;
  Side second_;
  const Found* found_ = nullptr;  // Null once it has had enough.
  std::uint64_t element_ = 0;
};

}  // namespace h5slab::tools
