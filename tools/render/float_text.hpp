#pragma once

#include <string>
#include <string_view>

namespace h5slab::tools {

// How floats of one size are printed. The default is printf's "%g".
class FloatFormat {
 public:
  FloatFormat() = default;

  // Throws unless `format` is one of printf's with a single conversion, of a float.
  explicit FloatFormat(std::string_view format);

  // Returns the format with the fewest digits that read back to the same value.
  static FloatFormat shortest();

  // T must be float, double or long double.
  template <class T>
  void append(T value, std::string& out) const;

 private:
  bool is_shortest_ = false;
  std::string for_double_;  // It is empty for the default format.
  std::string for_long_double_;
};

}  // namespace h5slab::tools
