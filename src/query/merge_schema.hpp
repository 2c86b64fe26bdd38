// The columns of a merge's result, and where each input has them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/sort_key.hpp"
#include "query/table.hpp"

namespace slab {

using Tables = std::span<const std::shared_ptr<const Table>>;

struct MergeSchema {
  struct Member {
    std::string name;
    TypePtr type;                  // Native.
    std::optional<Column> fill{};  // One element, if an input lacks it.
  };

  struct Key {
    std::size_t member;
    bool is_descending;
  };

  // Fails unless the inputs go together, and each has the keys.
  MergeSchema(Tables inputs, std::span<const SortKey> sort_keys);

  // The compound of the members that this input has.
  [[nodiscard]] TypePtr type_for(const Table& input) const;

  [[noreturn]] void fail_unsorted(const Table& input, Index row) const;

  std::vector<Member> members;
  std::vector<Key> keys;
  TypePtr type;          // The compound of them all.
  bool is_plain = true;  // No input has columns of its own, and so neither has the result.
};

}  // namespace slab
