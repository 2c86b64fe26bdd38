// Format specification III.E, "Global Heap".
//
// Lays strings or lists out as whole collections of the heap, for a file with 8-byte addresses.
#pragma once

#include "base/function_ref.hpp"
#include "format/block.hpp"
#include "values/column.hpp"

namespace slab {

class HeapCollections {
 public:
  // Returns whether the values are strings, or lists of items that need no other heap objects, and
  // are to be stored as such.
  static bool can_hold(const Column& values, const Datatype& stored);

  // Borrows the values. Fails if one of them cannot be stored.
  HeapCollections(const Column& values, const Datatype& stored);

  [[nodiscard]] std::uint64_t nbytes() const { return nbytes_; }

  // Passes the collections, which are to lie at `address`, to `write` in parts. Returns the
  // elements that point into them.
  [[nodiscard]] Buffer lay_out(Address address,
                               FunctionRef<void(std::uint64_t from_start, Bytes)> write) const;

 private:
  struct Collection {
    Index end;  // It holds the elements up to this one.
    std::uint64_t nbytes;
  };

  [[nodiscard]] bool is_null(Index element) const;
  [[nodiscard]] Bytes object_of(Index element) const;

  const Column& values_;
  std::span<const Index> offsets_;
  Index item_nbytes_ = 1;
  Buffer converted_;  // It holds the items of lists, in the stored type.
  Bytes items_;
  std::vector<Collection> collections_;
  std::uint64_t nbytes_ = 0;
};

}  // namespace slab
