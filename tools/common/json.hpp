#pragma once

#include <concepts>
#include <span>
#include <string>
#include <vector>

#include "tools/common/printer.hpp"

namespace h5slab::tools {

// Writes one JSON value as it goes. Inside an object, each value follows a key(). The text is
// ASCII; bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
class JsonWriter {
 public:
  explicit JsonWriter(Printer& out) : out_(out) {}

  void begin_object() { begin('{', '}'); }
  void begin_array() { begin('[', ']'); }
  void end();

  JsonWriter& key(std::string_view name);

  void value(std::string_view text);
  void value(double number);
  template <std::integral T>
  void value(T number) {
    put(fmt::format("{}", number));
  }

  // H5SLAB_UNLIMITED becomes null.
  void value(std::span<const std::uint64_t> numbers);

 private:
  void begin(char opening, char closing);
  void put(std::string_view text);

  Printer& out_;
  std::string closings_;
  bool is_empty_ = true;  // The innermost object or array.
  bool follows_key_ = false;
};

}  // namespace h5slab::tools
