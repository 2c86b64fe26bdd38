#pragma once

#include <string_view>

#include "tools/common/printer.hpp"
#include "tools/render/element_text.hpp"

namespace h5slab::tools {

// Writes lines in nested blocks. Each line starts with its newline.
class DdlWriter {
 public:
  explicit DdlWriter(Printer& printer) : out(printer) {}

  template <class... Args>
  void line(fmt::format_string<const Args&...> format, const Args&... args) {
    out.write("\n" + indent(level));
    out.print(format, args...);
  }

  // If `write_inside` fails on the input, that is reported, and the block is still closed.
  template <class WriteInside>
  void block(std::string_view head, const WriteInside& write_inside) {
    line("{} {{", head);
    deeper(1, write_inside);
    line("}}");
  }

  template <class Write>
  void deeper(std::size_t levels, const Write& write) {
    level += levels;
    out.attempt(write);
    level -= levels;
  }

  Printer& out;
  std::size_t level = 0;
};

}  // namespace h5slab::tools
