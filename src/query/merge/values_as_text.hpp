#pragma once

#include <string>

#include "values/column.hpp"

namespace slab {

// Writes a few values as text, to compare them and to show them in messages. The text does not
// depend on the kind of string or number that holds them.
struct ValuesAsText {
  explicit ValuesAsText(const Column& values);

  // Either text may match, so the float32 and the float64 that are nearest to 0.1 agree.
  [[nodiscard]] bool agrees_with(const ValuesAsText& other) const {
    return exact == other.exact || shortest == other.shortest;
  }

  std::string exact;
  std::string shortest;  // This has the fewest digits that give each number in its own type.
};

}  // namespace slab
