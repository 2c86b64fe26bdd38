#include "ops/equality.hpp"

#include <algorithm>
#include <array>

#include "file/access.hpp"
#include "ops/attributes.hpp"
#include "ops/blocks.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

bool are_equal_columns(const Column& a, const Column& b) {
  return *a.type == *b.type && a.count == b.count &&
         std::ranges::equal(a.data.bytes(), b.data.bytes()) &&
         std::ranges::equal(a.offsets.bytes(), b.offsets.bytes()) &&
         std::ranges::equal(a.children, b.children, are_equal_columns);
}

}  // namespace

bool have_equal_elements(const Dataset& a, const Dataset& b) {
  const TypePtr& type = a.header().type;
  const Extent extent = current_extent(a);
  const Extent other = current_extent(b);
  if (*type != *b.header().type || extent.shape != other.shape || extent.size() != other.size()) {
    return false;
  }
  const std::array both{&a, &b};
  const bool have_same_fill = a.header().fill.bytes == b.header().fill.bytes;
  bool is_equal = true;
  BlockGrid(extent, {.chunk_shape = chunk_shape_of(a),
                     .other_chunk_shape = chunk_shape_of(b),
                     .element_nbytes = assumed_nbytes(*type)})
      .for_each({both.data(), have_same_fill ? both.size() : 0}, [&](const Space& block) {
        const auto read = [&](const Dataset& it) {
          return read_values(*DatasetAccess(it), type, block, {});
        };
        is_equal = is_equal && are_equal_columns(read(a), read(b));
      });
  return is_equal;
}

bool have_equal_attributes(const Object& a, const Object& b, std::string_view ignored) {
  const auto names_in = [&](const Object& object) {
    std::vector<std::string> names = names_of_attributes(object);
    std::erase(names, ignored);
    std::ranges::sort(names);
    return names;
  };
  const std::vector<std::string> names = names_in(a);
  return names == names_in(b) && std::ranges::all_of(names, [&](const std::string& name) {
           return are_equal_columns(load_attribute(a, name).values, load_attribute(b, name).values);
         });
}

}  // namespace slab
