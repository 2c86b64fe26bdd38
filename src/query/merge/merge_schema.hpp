// The columns of a merge's result, and where each input has them.
#pragma once

#include <memory>
#include <vector>

#include "query/sort_key.hpp"
#include "query/table.hpp"
#include "query/validity_masks.hpp"

namespace slab {

struct MergeSchema {
  // One column of the result.
  struct Member {
    std::string name;
    TypePtr type;                 // This is a native type.
    bool may_be_missing = false;  // An input lacks it, or has validity bits for it.
    bool has_set_fill = false;    // An input's writer set a fill value.
    Column fill{};                // It holds one element.
  };

  struct Key {
    std::size_t member;
    bool is_descending;
  };

  // Fails unless the inputs go together, and each has the keys.
  MergeSchema(Tables inputs, std::span<const SortKey> sort_keys);

  // Returns the compound in which the members that this input has are read. Their bytes are those
  // of the members' own types.
  [[nodiscard]] TypePtr type_for(const Table& input) const;

  [[noreturn]] void fail_unsorted(const Table& input, Index row) const;

  std::vector<Member> members;
  std::vector<Key> keys;
  std::vector<MaskDatasets> masks;  // Each input has one entry.
  TypePtr type;                     // This is the compound of all members.
  bool is_plain = true;  // No input has columns of its own, and so neither has the result.
};

}  // namespace slab
