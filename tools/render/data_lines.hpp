#pragma once

#include <h5slab.hpp>
#include <string>

#include "tools/common/printer.hpp"

namespace h5slab::tools {

// A hyperslab as h5dump takes it. Each part has one number per axis, once it is complete.
struct Subset {
  // Fills in the defaults, and selects it.
  void apply_to(Space& space);

  Extents start{};
  Extents stride{};
  Extents count{};
  Extents block{};
};

struct LineFormat {
  std::size_t width = 80;
  std::size_t indent = 0;
  std::size_t margin = 0;  // So many columns stay free at the end of a line.
  bool has_indices = false;
  bool breaks_rows = false;
  bool is_simple = false;  // Each element has a line of its own, with no comma.
};

// Lays elements out in lines. Each line starts with its newline.
class DataLines {
 public:
  // Expects all elements of an array of this shape; or if `subset` is not null, the elements of
  // that. Borrows the printer and the subset.
  DataLines(Printer& out, const LineFormat& format, const Extents& shape,
            const Subset* subset = nullptr);

  // Takes the next element's text, and may change it.
  void put(std::string& text);

 private:
  void start_line();

  Printer& out_;
  LineFormat format_;
  Extents shape_;  // This is the shape of what is selected.
  const Subset* subset_;
  // So many elements have commas between them: all, or a plane of a subset.
  std::uint64_t run_ = 1;
  std::uint64_t left_in_run_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t left_in_row_ = 0;
  std::size_t column_ = 0;
  std::size_t first_column_ = 0;
  bool was_broken_ = false;  // The previous element took several lines.
};

}  // namespace h5slab::tools
