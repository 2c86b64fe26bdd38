// Writes one element as h5dump or h5ls prints it.
#pragma once

#include <string>

#include "tools/common/catalog.hpp"
#include "tools/common/column.hpp"
#include "tools/render/escapes.hpp"
#include "tools/render/float_text.hpp"

namespace h5slab::tools {

// This marks a place in an element's text where a line may be broken.
inline constexpr char kOptionalBreak = '\1';

enum class Dialect : std::uint8_t { dump, ls, ls_simple };

struct ElementStyle {
  // Switches to floats that read back to the same value, and to UTF-8 as text.
  void make_exact();

  Dialect dialect = Dialect::dump;
  bool has_labels = false;  // The fields of a compound are shown with their names.
  Escaping escaping{};
  FloatFormat float32{};
  FloatFormat float64{};
  FloatFormat long_double{};
};

// Returns three spaces for each level.
inline std::string indent(std::size_t level) {
  return std::string(3 * level, ' ');
}

// Returns "DATASET", "GROUP" or "DATATYPE".
const char* keyword_of(h5slab_object_kind kind);

// It borrows its arguments.
class ElementText {
 public:
  // `origin` is the object that holds the elements.
  ElementText(const ElementStyle& style, Catalog& catalog, const Object& origin)
      : style_(style), catalog_(catalog), origin_(origin) {}

  // Further lines are indented by more than `level`.
  void append(const Column& column, Column::Place at, std::size_t level, std::string& out);

 private:
  void append_number(const Column& column, Column::Place at, std::size_t part,
                     std::string& out) const;
  void append_quoted(std::string_view text, std::string& out) const;
  void append_compound(const Column& column, Column::Place at, std::size_t level, std::string& out);
  void append_array(const Column& column, Column::Place at, std::size_t level, std::string& out);
  void append_list(const Column& column, Column::Place at, std::size_t level, std::string& out);
  void append_reference(const Column& column, Column::Place at, std::string& out);

  const ElementStyle& style_;
  Catalog& catalog_;
  const Object& origin_;
  bool ended_an_array_ = false;  // Then the next item of an enclosing array starts a line.
};

}  // namespace h5slab::tools
