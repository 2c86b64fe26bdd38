// Compares the elements of two columns.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tools/common/catalog.hpp"
#include "tools/common/column.hpp"

namespace h5slab::tools {

// Says when two numbers count as equal.
struct Tolerance {
  std::optional<double> absolute;
  std::optional<double> relative;  // It is relative to the first number.
  bool is_epsilon = false;         // The tolerance is the epsilon of each kind of float.
  bool ignores_nan = false;  // It counts only with a tolerance. Otherwise NaN equals only NaN.
};

// One number, character or other part in which two elements differ.
struct Difference {
  enum class Kind : std::uint8_t { integer, real, character, other };

  Kind kind;
  long double first = 0;  // Numbers use these two, which hold every 64-bit integer.
  long double second = 0;
  std::string first_text{};  // The other kinds use these two.
  std::string second_text{};
};

// Returns why elements of these types cannot be compared, or an empty string if they can.
std::string find_mismatch(const Type& first, const Type& second, const std::string& first_name,
                          const std::string& second_name);

// Elements, and the object that they were read from.
struct Side {
  const Object& origin;
  const Column& column;
};

class ElementComparison {
 public:
  // Such a function gets each difference, with its element's number, and returns whether to go on.
  using Found = std::function<bool(std::uint64_t element, const Difference&)>;

  // It borrows its arguments. The types of the sides must have no mismatch.
  ElementComparison(const Tolerance& tolerance, Catalog& catalog, Side first, Side second)
      : tolerance_(tolerance), catalog_(catalog), first_(first), second_(second) {}

  // Passes the differences among the first `count` elements to `found`, in order.
  void list(std::uint64_t count, const Found& found);

  // Returns the number of those differences, faster than list() would. 0 threads means all cores.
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
  const Found* found_ = nullptr;  // It is null once it has asked to stop.
  std::uint64_t element_ = 0;
};

}  // namespace h5slab::tools
