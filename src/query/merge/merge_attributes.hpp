// The attributes of a merge's inputs. Each belongs to a table, or to one column: then it is on that
// column's dataset, or on a compound dataset under the name COLUMN.NAME.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/table.hpp"

namespace slab {

// Fails unless the inputs have the same scales, offsets, units, calendars and marks for missing
// values, without which their numbers would mean different things.
void require_same_meaning(Tables inputs);

struct MergedAttribute {
  std::optional<std::string> column;
  std::string name;
  Extent extent;
  Column values;
};

// Returns the attributes of the result. Where the inputs differ, there is one for each value, named
// "NAME (merged value N)". Fails if one holds references.
std::vector<MergedAttribute> merge_attributes(Tables inputs);

}  // namespace slab
