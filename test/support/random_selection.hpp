#pragma once

#include "support/testing.hpp"

namespace test {

// Holds the same selection in h5slab and in libhdf5. Kinds that libhdf5 lacks are points there.
struct TwinSpace {
  explicit TwinSpace(const Extents& extents);

  void select_hyperslab(const Extents& start, const Extents& stride, const Extents& count,
                        const Extents& block = {}, h5slab_select_op op = H5SLAB_SELECT_SET);

  [[nodiscard]] std::uint64_t count() const { return ours.selected_count(); }

  Extents shape;
  h5slab::Space ours;
  Id theirs;
  std::string description;
};

enum class SelectionKind : std::uint8_t { all, hyperslab, combination, points, axes, mask };

TwinSpace random_selection(Random& random, const Extents& shape, SelectionKind kind);
TwinSpace random_selection(Random& random, const Extents& shape);

// Returns some space, of any shape and kind, that selects `count` elements.
TwinSpace random_memory_selection(Random& random, std::uint64_t count);

// Returns a shape of about `most` elements, or fewer.
Extents random_shape(Random& random, std::uint64_t most);

}  // namespace test
